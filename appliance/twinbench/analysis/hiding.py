"""A run's records as outputs may show them. The file keeps every value, since resuming needs it."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, TypeVar

from twinbench.errors import PlanError
from twinbench.model.host import HostFacts, MachineSetup
from twinbench.model.records import Boot, RunRecords, Trial
from twinbench.model.spec import Measured, Spec
from twinbench.model.status import Status
from twinbench.plan.document import read_toml
from twinbench.plan.hidden import Hidden
from twinbench.plan.model import Frozen, Scalar
from twinbench.workloads.params import label_point
from twinbench.workloads.points import Point
from twinbench.workloads.ramps import ramp_name

R = TypeVar("R", bound=Frozen)

_REMEMBERED = 512  # texts: a live screen reads the same ones again and again


class Hider:
    """Hides the `env` values that all arms share, wherever they come back."""

    def __init__(self, stored: Spec, hidden: Hidden | None = None) -> None:
        self.stored = stored
        self._hidden = Hidden(stored.plan) if hidden is None else hidden
        self._in_said = lru_cache(_REMEMBERED)(self._hidden.in_said)

    @cached_property
    def spec(self) -> Spec:
        return self._hide_in_spec() if self._hidden else self.stored

    def hide_in_file(self, file: Path) -> str:
        return str(file)

    def hide_in_text(self, text: str) -> str:
        """A tool's output, a console, or a message that may quote one."""
        return self._in_said(text)

    def hide_in_setting_value(self, value: str) -> str:
        """Of a sysctl or of a kernel's configuration."""
        return self.hide_in_text(value)

    def hide_in_trial(self, trial: Trial) -> Trial:
        if not (trial.problem or trial.output):
            return trial
        problem = trial.problem and self.hide_in_text(trial.problem)
        return trial._replace(problem=problem, output=self.hide_in_text(trial.output))

    def hide_in_status(self, status: Status) -> Status:
        points = zip(self.stored.points, self.spec.points, strict=True) if status.saturation else ()
        ramps = {ramp_name(stored): ramp_name(shown) for stored, shown in points}
        return status.changed(
            activity=self._hide_in(status.activity, "detail"),
            dropped={point: self.hide_in_text(why) for point, why in status.dropped.items()},
            failure=status.failure and self._hide_in(status.failure, "message", "hint"),
            faults=tuple(self._hide_in(each, "cause", "console") for each in status.faults),
            saturation={ramps.get(x, x): rate for x, rate in status.saturation.items()},
        )

    def hide_in_facts(self, facts: HostFacts) -> HostFacts:
        texts = {"hostname": facts.hostname, "cmdline": facts.cmdline}
        return facts.changed(**{k: self._hidden.in_written(v) for k, v in texts.items() if v})

    def hide_in_records(self, records: RunRecords) -> RunRecords:
        return replace(
            records,
            invalid=tuple((*each[:3], self.hide_in_text(each[3])) for each in records.invalid),
            boots={arm: self._hide_in_boot(boot) for arm, boot in records.boots.items()},
            events=tuple(x._replace(text=self.hide_in_text(x.text)) for x in records.events),
        )

    def _hide_in(self, record: R, *keys: str) -> R:
        texts = {key: getattr(record, key) for key in keys}
        return record.changed(**{k: v and self.hide_in_text(v) for k, v in texts.items()})

    def _hide_in_boot(self, boot: Boot) -> Boot:
        seen, checks, hidden = boot.observation, boot.verification, self._hidden
        env = {name: hidden.in_variable(name, value) for name, value in seen.env.items()}
        seen = seen.changed(env=env, cmdline=hidden.in_written(seen.cmdline))
        verification = checks.changed(
            checked=tuple(map(hidden.in_written, checks.checked)),
            unchecked=tuple(map(self._hide_in_setting, checks.unchecked)),
            problems=tuple(self._hide_in(x, "setting", "reason") for x in checks.problems),
        )
        checker = boot.checker and self._hide_in(boot.checker, "problem")
        facts = self.hide_in_facts(boot.host_facts)
        return boot.changed(
            observation=seen, verification=verification, checker=checker, host_facts=facts
        )

    def _hide_in_setting(self, setting: str) -> str:
        return setting if setting.startswith("env.") else self._hidden.in_written(setting)

    def _hide_in_spec(self) -> Spec:
        spec, hidden = self.stored, self._hidden
        plan, origin = hidden.in_plan(spec.plan), spec.origin
        arms = (x.changed(machine=x.machine and self._hide_address(x.machine)) for x in plan.arms)
        if isinstance(origin, Measured):
            host = origin.host
            machines = tuple(map(self._hide_in_machine, host.machines))
            host = host.changed(
                uri=machines[0].uri if machines else host.uri,
                hostname=hidden.in_written(host.hostname) if machines else host.hostname,
                facts=host.facts and self.hide_in_facts(host.facts),
                machines=machines,
                driver=host.driver and self._hide_in_machine(host.driver),
            )
            origin = origin.changed(host=host)
        return spec.changed(
            origin=origin,
            command=tuple(map(hidden.in_written, spec.command)),
            tags=tuple(map(hidden.in_written, spec.tags)),
            plan_text=spec.plan_text and self._write_plan(),
            plan=plan.changed(arms=tuple(arms)),
            points=tuple(hide_in_point(point, hidden.in_values) for point in spec.points),
        )

    def _hide_address(self, uri: str) -> str:
        """Two must not become one, since an arm finds its machine by it."""
        return self._hidden.in_written(uri)

    def _hide_in_machine(self, machine: MachineSetup) -> MachineSetup:
        uri, facts = self._hide_address(machine.uri), self.hide_in_facts(machine.facts)
        platform = machine.platform.changed(folder=self._hidden.in_written(machine.platform.folder))
        return machine.changed(uri=uri, facts=facts, platform=platform)

    def _write_plan(self) -> str:
        """Anew, from its values: the text may spell one in many ways, or keep one in a comment."""
        import tomlkit  # most plans hide nothing, and need not wait for this

        try:
            document = read_toml(self.stored.plan_text, self.stored.plan.source)
        except PlanError:
            return "# Left out: it cannot be read, so its values cannot be hidden."
        note = "# Written anew, without its comments and with markers for hidden values."
        return f"{note}\n{tomlkit.dumps(self._hide_in_document(document))}"

    def _hide_in_document(self, document: dict[str, Any]) -> dict[str, Any]:
        hidden = self._hidden
        shown: dict[str, Any] = hidden.in_values(document)
        for key in {"title", "description"} & document.keys():
            shown[key] = hidden.in_heading(document[key])
        for table, shown_table in zip(list_arms(document), list_arms(shown), strict=True):
            for name, value in table.get("env", {}).items():
                text = value if isinstance(value, str) else str(value).lower()
                if (covered := hidden.in_variable(name, text)) != text:
                    shown_table["env"][name] = covered
            if "setup" in table:
                shown_table["setup"] = hidden.in_setup(table["setup"])
        return shown


def hide_in_point(point: Point, cover: Callable[[dict[str, Scalar]], dict[str, Scalar]]) -> Point:
    params = cover(point.params)
    if params == point.params:
        return point
    return point.changed(params=params, label=label_point(point.workload, params))


def list_arms(document: dict[str, Any]) -> list[dict[str, Any]]:
    """The tables that may hold an arm's keys: arms, and the levels of factors."""
    groups = [document.get("arms", {}), *document.get("factors", {}).values()]
    return [table for group in groups for table in group.values()]
