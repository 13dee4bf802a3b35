"""Results for strangers: no host's name or command line, no folders, no `env` and no `setup`."""

import dataclasses
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar, cast

from twinbench.analysis.aliases import Aliases
from twinbench.analysis.hiding import Hider, hide_in_point
from twinbench.analysis.result import Result, make_result
from twinbench.errors import PlanError
from twinbench.model.records import RunRecords, Trial
from twinbench.model.spec import Measured, Spec
from twinbench.model.status import Status
from twinbench.plan.hidden import Hidden
from twinbench.plan.model import Frozen, Plan
from twinbench.plan.reader import read_plan

T = TypeVar("T")

_HOST = "redacted"
_URI_HOST = re.compile(r"(?<=://)[^/\s]+(/[^\s?]*)?(\?\S*)?")
# The kernel's own folders are the same everywhere, and messages need them.
_FOLDERS = re.compile(r"""(?<![\w/.~-])(?:~[\w-]*|\.\.?)?/(?!(?:dev|proc|sys)/)(?:[^\s/'"]+/)+""")


def redact(results: Sequence[Result]) -> list[Result]:
    plans = [_with_every_arm(result.hider.stored) for result in results]
    aliases = Aliases(plans)
    return [
        _redact(result, _Redaction(result.hider.stored, plan, aliases))
        for result, plan in zip(results, plans, strict=True)
    ]


class _Redaction(Hider):
    def __init__(self, stored: Spec, plan: Plan, aliases: Aliases) -> None:
        super().__init__(stored, Hidden(plan, everything=True))
        self._plan, self._aliases = plan, aliases
        values = [value for arm in plan.arms for value in arm.model_dump().values()]
        # Only these can be known to be one path although they hold spaces.
        folders = {
            f"{each.rstrip('/').rpartition('/')[0]}/"
            for each in (plan.source, *stored.command, *values)
            if isinstance(each, str) and re.fullmatch(r"~?/[^\n=]+/[^\s/]+/?", each)
        }
        self._folders = sorted((each for each in folders if " " in each), key=len, reverse=True)

    def hide_in_file(self, file: Path) -> str:
        return file.name

    def without_places(self, value: T) -> T:
        return cast(T, _map_text(value, self._hide_places))

    def _hide_places(self, text: str) -> str:
        text = _URI_HOST.sub(lambda match: _HOST + (match[1] or ""), text)
        for folder in self._folders:
            text = text.replace(folder, "")
        return _FOLDERS.sub("", text)

    def _keep_apart(self, spec: Spec) -> Callable[[str], str]:
        """Numbers the paths that differ only in their folders, or two points would become one."""
        values = [value for point in spec.points for value in point.params.values()]
        values += [value for arm in spec.plan.arms for _, value in arm]
        alike: defaultdict[str, list[str]] = defaultdict(list)
        for text in dict.fromkeys(each for each in values if isinstance(each, str)):
            alike[self._hide_places(text)].append(text)
        numbered = {
            text: f"{shown} ({number})"
            for shown, texts in alike.items()
            for number, text in enumerate(texts, 1)
            if len(texts) > 1 and text != shown
        }
        return lambda text: numbered.get(text, text)

    @cached_property
    def spec(self) -> Spec:
        spec, aliases = self._hide_in_spec(), self._aliases
        apart = self._keep_apart(spec)
        points = (hide_in_point(point, partial(_map_text, clean=apart)) for point in spec.points)
        arms = _map_text(spec.plan.arms, apart)
        origin = spec.origin
        if isinstance(origin, Measured):
            facts = origin.host.facts and origin.host.facts.public
            origin = origin.changed(host=origin.host.changed(hostname=_HOST, facts=facts))
        member = spec.member and spec.member.changed(host=f"{_HOST} {spec.id[-2:]}")
        spec = spec.changed(
            plan=aliases.in_plan(spec.plan.changed(arms=arms)),
            points=tuple(map(aliases.in_point, points)),
            origin=origin,
            member=member,
        )
        return self.without_places(spec)

    def hide_in_text(self, text: str) -> str:
        return self.without_places(super().hide_in_text(self._aliases.in_text(text)))

    def hide_in_trial(self, trial: Trial) -> Trial:
        return super().hide_in_trial(trial)._replace(arm=self._aliases.of(trial.arm))

    def hide_in_status(self, status: Status) -> Status:
        if status.failure and status.failure.public:
            status = status.changed(failure=status.failure.public)
        status, alias = super().hide_in_status(status), self._aliases.of
        faults = (x.changed(arm=x.arm and alias(x.arm)) for x in status.faults)
        skipped = tuple(map(alias, status.skipped))
        return status.changed(faults=tuple(faults), skipped=skipped)

    def hide_in_records(self, records: RunRecords) -> RunRecords:
        shown, alias = super().hide_in_records(records), self._aliases.of
        return dataclasses.replace(
            shown,
            deltas={
                key._replace(control=alias(key.control), arm=alias(key.arm)): rounds
                for key, rounds in shown.deltas.items()
            },
            under_way={
                point: tuple(map(self.hide_in_trial, trials))
                for point, trials in shown.under_way.items()
            },
            invalid=tuple((point, alias(arm), n, why) for point, arm, n, why in shown.invalid),
            boots={alias(arm): self.without_places(boot) for arm, boot in shown.boots.items()},
        )

    def _hide_in_document(self, document: dict[str, Any]) -> dict[str, Any]:
        return self._aliases.in_document(super()._hide_in_document(document), self._plan)


def _redact(result: Result, hider: _Redaction) -> Result:
    host = hider.without_places(result.host.public)
    # Labels depend on the host's command line, and never quote it.
    made = make_result(result.file, hider, result.stored_status, result.host, result.records)
    return dataclasses.replace(made, host=host, fleet=result.fleet, gate=result.gate)


def _with_every_arm(spec: Spec) -> Plan:
    """The plan's text also has the arms that this host or this scale left out."""
    try:
        return read_plan(spec.plan_text, spec.plan.source)
    except PlanError:  # imported trials have no text
        return spec.plan


def _map_text(value: Any, clean: Callable[[str], str]) -> Any:
    """A copy with every string cleaned."""
    each = partial(_map_text, clean=clean)
    if isinstance(value, str):
        return clean(value) if "/" in value else value
    if isinstance(value, Frozen):
        return value.changed(
            **{key: each(item) for key, item in value if key in value.model_fields_set}
        )
    if isinstance(value, dict):
        return {key: each(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return getattr(value, "_make", type(value))(map(each, value))
    return value
