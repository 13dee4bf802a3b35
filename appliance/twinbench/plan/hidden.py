"""Which values of a plan no output shows, and the plan with markers in their place."""

import re
from collections.abc import Iterator
from typing import Any

from twinbench.plan.echoes import Echoes, Wanted, find_parts, find_passwords
from twinbench.plan.model import Arm, Plan, Study

_SETUP_KEY = " setup"  # which no variable can be called

_SECRET_NAME = re.compile("PASS|PWD|SECRET|TOKEN|KEY|AUTH|CRED|(?<![A-Z])(PW|PIN)(?![A-Z])")
_QUANTITY = re.compile(r"[-+]?([\d.]+) ?(?:[kmgt]i?b?|[mun]?s|[bhx%])?", re.IGNORECASE)
_SWITCH = re.compile("true|false|none|null|auto|always|never|default|(en|dis)abled?", re.IGNORECASE)
_USUAL_WORD = re.compile(
    "warning|verbose|silent|strict|normal|medium|random|memory|native|server|client|release"
    "|production|staging|testing|development|performance|localhost",
    re.IGNORECASE,
)
# An arm's keys that hold free text.
_TEXTS = ("cmdline", "kernel", "image", "xen_cmdline", "host_cmdline", "host_kernel", "microcode")


class Hidden:
    """The variables that all arms agree on or, with `everything`, all of them and each `setup`.

    Each value has a marker of its own, so what differed still differs once it is hidden.
    """

    def __init__(self, plan: Plan, everything: bool = False) -> None:
        self._everything = everything
        variables = dict.fromkeys(each for arm in plan.arms for each in arm.env.items())
        shared = [x for x in variables if all(arm.env.get(x[0]) == x[1] for arm in plan.arms)]
        differing = [each for each in variables if each not in shared]
        setups = [(_SETUP_KEY, arm.setup) for arm in plan.arms if arm.setup]
        keys = dict.fromkeys([*shared, *differing, *setups] if everything else shared)
        self._markers = {key: f"<hidden {number}>" for number, key in enumerate(keys, 1)}
        self._variables = {name for name, _ in keys}

        names = [plan.source, *(entry.name for entry in plan.workloads)]
        names += [] if everything else [arm.name for arm in plan.arms]
        self._named = set(re.findall(r"[^\W\d_]+", " ".join(names)))
        whole = list(self._list_wanted())
        shown = "" if everything else "\n".join(value for _, value in differing)
        parts = [
            Wanted(part, marker)
            for (_, value), marker in self._markers.items()
            for part in _find_telling_parts(value)
            if part not in shown
        ]
        compared = [Wanted(x[1], self._markers[x]) for x in differing if everything and x[1]]
        self._written = Echoes(whole)
        self._said = Echoes([*whole, *parts], cut=True)
        self._headings = Echoes([*whole, *compared])

    def __bool__(self) -> bool:
        return bool(self._markers)

    def in_written(self, text: str) -> str:
        """For what the operator wrote."""
        return self._written.hide(text)

    def in_said(self, text: str) -> str:
        """For what a guest or a tool said, and for the messages that quote it."""
        return self._said.hide(text)

    def in_heading(self, text: str) -> str:
        """A title tends to name the values that are compared, however ordinary they are."""
        return self._headings.hide(text)

    def in_variable(self, name: str, value: str) -> str:
        if name in self._variables:  # an arm that was left out of the run may have another value
            return self._markers.get((name, value), "<hidden>")
        return "<hidden>" if self._everything else self.in_written(value)

    def in_setup(self, setup: str) -> str:
        return self.in_variable(_SETUP_KEY, setup)

    def in_values(self, value: Any) -> Any:
        """In the texts of a TOML value."""
        if isinstance(value, dict):
            return {key: self.in_values(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(map(self.in_values, value))
        return self.in_written(value) if isinstance(value, str) else value

    def in_plan(self, plan: Plan) -> Plan:
        """Names stay: they are how the operator and scripts tell arms and workloads apart."""
        entries = (
            entry.changed(settings=self.in_values(entry.settings)) for entry in plan.workloads
        )
        study = plan.study and self._in_study(plan.study)
        return plan.changed(
            source=self.in_written(plan.source),
            title=self.in_heading(plan.title),
            description=self.in_heading(plan.description),
            arms=tuple(map(self._in_arm, plan.arms)),
            workloads=tuple(entries),
            study=study,
        )

    def _in_study(self, study: Study) -> Study:
        texts = {"name", "found", "params", "not_comparable", "not_measured"}
        figures = (x.changed(**self.in_values(x.model_dump(include=texts))) for x in study.figures)
        own = self.in_values(study.model_dump(exclude={"figures"}))
        return study.changed(**own, figures=tuple(figures))

    def _in_arm(self, arm: Arm) -> Arm:
        update = self.in_values(arm.model_dump(include=set(_TEXTS)))
        update["setup"] = arm.setup and self.in_setup(arm.setup)
        update["env"] = {name: self.in_variable(name, value) for name, value in arm.env.items()}
        if others := arm.neighbours:
            entry = others.workload.changed(settings=self.in_values(others.workload.settings))
            update["neighbours"] = others.changed(workload=entry)
        return arm.changed(**update)

    def _list_wanted(self) -> Iterator[Wanted]:
        for (name, value), marker in self._markers.items():
            if not _is_ordinary(name, value) and (_is_secret(name) or value not in self._named):
                yield Wanted(value, marker)
            elif value and name != _SETUP_KEY:
                yield Wanted(value, marker, after=name)


def hide_shared(plan: Plan) -> Plan:
    return Hidden(plan).in_plan(plan)


def _find_telling_parts(value: str) -> Iterator[str]:
    yield from (each for each in find_passwords(value) if not _is_ordinary("PASSWORD", each))
    yield from (each for each in find_parts(value) if not _is_ordinary("", each))


def _is_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(name.upper()))


def _is_ordinary(name: str, value: str) -> bool:
    """Whether a text is likely to hold it for reasons of its own, as it does `1` or `on`."""
    value = value.strip()
    if len(value) < 4 or _SWITCH.fullmatch(value):
        return True
    quantity = _QUANTITY.fullmatch(value)
    digits = len(quantity[1].replace(".", "").strip("0")) if quantity else 0
    if _is_secret(name):
        return bool(quantity) and digits < 3
    if quantity:
        return digits < 6
    return (value.isalpha() and len(value) < 6) or bool(_USUAL_WORD.fullmatch(value))
