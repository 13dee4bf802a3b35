"""What a workload.toml says. Its keys are the fields below.

Commands run under `sh -c` in the workload's folder. Parameters reach them only as the environment
variables TB_<NAME>, beside the RUNNER_VARIABLES.
"""

import re
import unicodedata
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, Field, ValidationInfo, field_validator, model_validator

from twinbench.plan.arms import ScaleName
from twinbench.plan.model import Scale
from twinbench.plan.schema import (
    Count,
    Duration,
    Mistake,
    Number,
    OneOrMany,
    Shell,
    Size,
    Text,
    TomlTable,
    one_of,
)
from twinbench.plan.units import quoted
from twinbench.text import suggest
from twinbench.workloads.containers import ENTRY_POINT, Reference, check_reference
from twinbench.workloads.directions import Better, find_direction, no_direction
from twinbench.workloads.params import Param
from twinbench.workloads.parsers.json_paths import check_path
from twinbench.workloads.parsers.names import Parser
from twinbench.workloads.parsers.regex import check_pattern

Area = Literal["kernel", "compute", "memory", "network", "storage", "applications"]
Part = Literal["server", "backend", "trial"]
RunsOn = Literal["arm", "driver"]

SCALES: tuple[Scale, ...] = get_args(Scale)
RUNNER_VARIABLES = (
    *("TB_SECONDS", "TB_ARM_ADDRESS", "TB_DRIVER_ADDRESS", "TB_SCRATCH"),
    "TB_ARM_VCPUS",
)
# Keys of a plan's [[workloads]] table, which parameters share.
ENTRY_KEYS = (
    *("name", "path", "run", "seconds", "trials", "warmup", "first_warmup", "scales"),
    *SCALES,
)
OWN_SOFTWARE = "machine"  # of one that is reached by SSH
MAX_METRICS = 64
MAX_UNIT = 20
# The key of a metric that tells each general parser where its number is.
LOCATORS = {"regex": "pattern", "json": "path"}
ELAPSED = "elapsed"  # the command's own running time in seconds, a source under every parser


def check_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.+-]{0,63}", unicodedata.normalize("NFC", name)):
        raise Mistake(
            f"{quoted(name)} is not a valid name",
            "Use up to 64 letters, digits and . _ + - signs, starting with a letter or digit.",
        )
    return name


def _metric_name(name: str, info: ValidationInfo) -> str:
    """A run's file, which is JSON, may also hold imported metrics, and they have any name."""
    return name if info.mode == "json" else check_name(name)


def _param_name(name: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,63}", name):
        raise Mistake(
            f"{quoted(name)} cannot name an environment variable",
            "Use lower-case letters, digits and underscores, starting with a letter.",
        )
    if name in ENTRY_KEYS or variable(name) in RUNNER_VARIABLES:
        raise Mistake(f"the name '{name}' is reserved", "Give the parameter another name.")
    return name


def _package(name: str) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9+.-]{1,99}", name):
        raise Mistake(
            f"{quoted(name)} is not the name of a Debian package",
            "Use lower-case letters, digits and + . - signs, with no version.",
        )
    return name


def _even(trials: int) -> int:
    if trials % 2:
        hint = f"Trials run in mirrored pairs: write {trials + 1}."
        raise Mistake(f"{trials} is odd", hint)
    return trials


def variable(param: str) -> str:
    """The environment variable that carries a parameter."""
    return f"TB_{param.upper()}"


Name = Annotated[str, AfterValidator(check_name)]
MetricNames = Annotated[tuple[str, ...], OneOrMany, Field(max_length=MAX_METRICS)]
_Locator = Annotated[str, Field(min_length=1, max_length=1000)]
Seconds = Annotated[Duration, Field(gt=0, le=86400)]


class Service(TomlTable):
    """What must be up while trials run."""

    container: Reference | None = None  # for `start` alone
    prepare: Shell | None = None  # before each start
    start: Shell | None = None  # stays in the foreground
    ready: Shell | None = None  # polled until its status is 0
    timeout: Seconds = 120.0  # for `prepare`, and again for becoming ready
    # The parameters that it reads (default: all). It stays up across points that agree in them.
    depends_on: Annotated[tuple[Name, ...], OneOrMany] | None = None


class TrialTable(TomlTable):
    run: Shell | None  # None for trials that were imported
    container: Reference | None = None  # for `run` alone
    on: Annotated[RunsOn, one_of(get_args(RunsOn), "guest")] = "arm"
    parser: Annotated[Parser, one_of(get_args(Parser), "parser")] = "pairs"
    timeout: Seconds | None = None
    # In the arm, outside the timed interval. `after` may print more name=number lines.
    before: Shell | None = None
    after: Shell | None = None
    operations: Name | None = None  # the parsed name that counts a trial's operations
    # Parsed names that pilot trials in the control find. All other trials get them as TB_<NAME>.
    pilot: Annotated[
        tuple[Annotated[str, AfterValidator(_param_name)], ...], OneOrMany, Field(max_length=16)
    ] = ()


class Metric(TomlTable):
    name: Annotated[str, AfterValidator(_metric_name)]
    unit: Annotated[Text, Field(max_length=MAX_UNIT)] = ""
    better: Annotated[Better, one_of(get_args(Better), "direction")] | None = None
    resolution: Annotated[Number, Field(gt=0, lt=1)] = 0.001  # relative
    source: Name | None = None  # the parser's name for it, if that differs
    pattern: Annotated[_Locator, AfterValidator(check_pattern)] | None = None
    path: Annotated[_Locator, AfterValidator(check_path)] | None = None

    @property
    def is_the_runners(self) -> bool:
        """It is counted around the trial, and is in no output."""
        return (self.source or "").startswith("runner.")


class Check(TomlTable):
    """A trial is invalid unless the metric, declared or only parsed, lies in this range."""

    metric: Name
    min: Number | None = None
    max: Number | None = None
    problem: Text = ""

    @model_validator(mode="after")
    def _has_a_range(self) -> Self:
        if self.min is None and self.max is None:
            raise Mistake("this check cannot fail", "Give it min, max or both.")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise Mistake("min is above max, so this check cannot pass", "Swap them.", "min")
        return self


class OpenLoop(TomlTable):
    """What replaces a trial's own keys at an offered rate. The trial then prints its latencies."""

    run: Shell | None = None
    checks: Annotated[tuple[Check, ...], Field(max_length=64)] | None = None


class Sizing(TomlTable):
    """How long one trial lasts, and how many each arm gets in a round."""

    seconds: Seconds
    trials: Annotated[Count, Field(ge=2, le=10_000), AfterValidator(_even)]
    warmup: Annotated[Count, Field(ge=0, le=10_000)]
    first_warmup: Annotated[Count, Field(ge=0, le=10_000)] = 0  # more, after a server's start


DEFAULT_SIZING: dict[Scale, Sizing] = {
    "smoke": Sizing(seconds=0.1, trials=16, warmup=2),
    "standard": Sizing(seconds=0.25, trials=24, warmup=2),
    "full": Sizing(seconds=1, trials=32, warmup=4),
}
ELAPSED_TIME = Metric(name="time", unit="s", better="lower", source=ELAPSED)


class Definition(TomlTable):
    name: Name  # a workload.toml may leave it to the folder's name
    title: Text = ""
    description: Text = ""
    area: Annotated[Area, one_of(get_args(Area), "area")] = "applications"
    image: Name = "base"  # the smallest image definition that has its tools, or OWN_SOFTWARE
    requires: Annotated[tuple[Text, ...], OneOrMany] = ()  # programs needed in the arm
    packages: Annotated[
        tuple[Annotated[str, AfterValidator(_package)], ...], OneOrMany, Field(max_length=200)
    ] = ()  # from Debian, added to the image
    container: Reference | None = None  # is handed to the server if there is one, or else the trial
    memory: Size | None = None  # the least an arm needs, in bytes
    disk: Size | None = None  # puts TB_SCRATCH on a disk that bypasses the host's page cache
    params: Annotated[
        dict[Annotated[str, AfterValidator(_param_name)], Param], Field(max_length=64)
    ] = {}
    server: Service | None = None  # runs in the arm
    backend: Service | None = None  # runs in the driver
    trial: TrialTable
    open_loop: OpenLoop | None = None
    metrics: Annotated[tuple[Metric, ...], Field(max_length=MAX_METRICS)] = (ELAPSED_TIME,)
    judge: MetricNames = ()  # those that get a verdict beside the first
    slo: Text | None = None  # makes the first metric the highest rate that meets it
    checks: Annotated[tuple[Check, ...], Field(max_length=64)] = ()
    scales: dict[ScaleName, Sizing] = {}

    @model_validator(mode="before")
    @classmethod
    def _hand_out_containers(cls, data: Any) -> Any:
        """A part that has an image and no command runs the image's own."""
        if not isinstance(data, dict):
            return data
        data = dict(data)
        if (image := data.get("container")) and isinstance(image, str):
            server = data.get("server")  # one that only prepares is none
            serves = isinstance(server, dict) and server.keys() & {"start", "ready", "container"}
            part = "server" if serves else "trial"
            table = data.get(part, {})
            table = table.model_dump() if isinstance(table, TrialTable) else table
            if isinstance(table, dict):
                if table.get("container"):
                    raise Mistake(f"the {part} names one too", "Remove one of them.", "container")
                data[part] = table | {"container": check_reference(image, "container")}
                del data["container"]
        for part, command in (("server", "start"), ("backend", "start"), ("trial", "run")):
            if isinstance(table := data.get(part), dict) and table.get("container"):
                data[part] = {command: ENTRY_POINT} | table
        return data

    @field_validator("scales", mode="before")
    @classmethod
    def _complete_sizings(cls, scales: Any) -> Any:
        """A scale's table needs only the keys that differ from the defaults."""
        if not isinstance(scales, dict):
            return scales
        return {
            scale: DEFAULT_SIZING[scale].model_dump() | sizing
            if scale in DEFAULT_SIZING and isinstance(sizing, dict)
            else sizing
            for scale, sizing in scales.items()
        }

    @field_validator("metrics")
    @classmethod
    def _fill_in_directions(
        cls, metrics: tuple[Metric, ...], info: ValidationInfo
    ) -> tuple[Metric, ...]:
        """A stored run has those that it was made with."""
        if info.mode == "json" or "trial" not in info.data:
            return metrics
        parser, filled = info.data["trial"].parser, []
        for each in metrics:
            known = find_direction(each.name, each.unit, parser, each.source or each.name)
            filled.append(each.changed(better=each.better or known))
        return tuple(filled)

    @model_validator(mode="after")
    def _metrics_are_distinct(self) -> Self:
        names = [metric.name for metric in self.metrics]
        if not names:
            hint = "Declare one, or leave the key out to measure elapsed time."
            raise Mistake("there is no metric", hint, "metrics")
        for name in names:
            if names.count(name) > 1:
                raise Mistake(f"'{name}' is declared twice", "Rename one.", "metrics")
        return self

    @model_validator(mode="after")
    def _locators_suit_the_parser(self) -> Self:
        for parser, key in LOCATORS.items():
            located = [(n, each) for n, each in enumerate(self.metrics, 1) if getattr(each, key)]
            if parser == self.trial.parser and not (located or self._is_all_the_runners):
                hint = f"Give each metric that it should find a {key}."
                raise Mistake(f"the {parser} parser has nothing to look for", hint, "metrics")
            for number, metric in located:
                if parser != self.trial.parser:
                    problem = f"the {self.trial.parser} parser reads no {key}"
                    hint = f'Write parser = "{parser}" beside run, or remove the {key}.'
                    raise Mistake(problem, hint, f"metrics[{number}].{key}")
                if metric.source:
                    problem = f"a metric has a {key} or a source, not both"
                    raise Mistake(problem, "Remove the source.", f"metrics[{number}].source")
        return self

    @model_validator(mode="after")
    def _timing_is_in_seconds(self) -> Self:
        units = [metric.unit for metric in self.metrics if not metric.is_the_runners]
        if self.trial.parser == "elapsed" and units != ["s"] and not self._is_all_the_runners:
            hint = 'Declare one with unit = "s", leave metrics out, or use parser = "pairs".'
            raise Mistake("the elapsed parser gives one metric, in seconds", hint, "metrics")
        if self.trial.parser == "elapsed" and self.trial.operations:
            hint = 'Use parser = "pairs", and print the count as a name=number line.'
            raise Mistake("the elapsed parser reads no count of operations", hint, "operations")
        return self

    @model_validator(mode="after")
    def _primary_has_a_direction(self) -> Self:
        if self.primary.better is None:
            raise no_direction(self.primary.name, key="metrics[1].better")
        return self

    @model_validator(mode="after")
    def _services_depend_on_parameters(self) -> Self:
        for key, service in (("server", self.server), ("backend", self.backend)):
            for name in (service.depends_on if service else None) or ():
                if name not in self.params:
                    problem = f"'{name}' is no parameter"
                    raise Mistake(problem, suggest(name, self.params), f"{key}.depends_on")
        return self

    @model_validator(mode="after")
    def _pilot_hides_no_parameter(self) -> Self:
        for name in self.params.keys() & self.trial.pilot:
            raise Mistake(f"'{name}' is a parameter too", "Rename one.", "trial.pilot")
        return self

    @model_validator(mode="after")
    def _open_loop_has_a_rate(self) -> Self:
        if self.open_loop and len(self.rates) != 1:
            hint = 'Declare one with kind = "rate" and default = 0.'
            raise Mistake("an open loop needs one parameter that sets its rate", hint, "open_loop")
        if self.open_loop and self.trial.parser == "elapsed":
            hint = 'Use parser = "pairs", and print the latencies.'
            raise Mistake("the elapsed parser reads no latencies", hint, "open_loop")
        return self

    @model_validator(mode="after")
    def _containers_bring_their_software(self) -> Self:
        if self.image == OWN_SOFTWARE and self.containers:
            hint = "Remove `image`: a container needs none."
            raise Mistake("a container does not use the machine's own software", hint, "image")
        return self

    @property
    def _is_all_the_runners(self) -> bool:
        """As against a latency target, where the point has the metrics that its probes read."""
        return all(metric.is_the_runners for metric in self.metrics)

    def source_of(self, metric: Metric) -> str:
        """The name under which a trial's reading finds the metric."""
        timed = self.trial.parser == "elapsed" and not metric.is_the_runners
        return ELAPSED if timed else metric.source or metric.name

    @property
    def locators(self) -> dict[str, str]:
        """The pattern or path of each metric that has one."""
        return {each.name: found for each in self.metrics if (found := each.pattern or each.path)}

    @property
    def rates(self) -> list[str]:
        """The parameters that set an offered rate."""
        return [name for name, param in self.params.items() if param.kind == "rate"]

    @property
    def primary(self) -> Metric:
        return self.metrics[0]

    @property
    def is_timed(self) -> bool:
        """Whether its result is its command's running time."""
        return self.source_of(self.primary) == ELAPSED

    @property
    def counts_operations(self) -> bool:
        """A command that is timed whole counts each of its runs as one."""
        return self.trial.operations is not None or (self.is_timed and self.trial.run is not None)

    @property
    def judged(self) -> tuple[Metric, ...]:
        return (self.primary, *(each for each in self.metrics[1:] if each.name in self.judge))

    @property
    def needs_driver(self) -> bool:
        return self.trial.on == "driver" or self.backend is not None

    @property
    def containers(self) -> dict[Part, str]:
        parts = {part: getattr(self, part) for part in get_args(Part)}
        return {part: x.container for part, x in parts.items() if x and x.container}

    @property
    def under_runtime(self) -> list[Part]:
        """What an arm's `runtime` runs: its containers, or else its server, or else its trial."""
        in_arm: list[Part] = ["server"] if self.server and self.server.start else []
        in_arm += ["trial"] if self.trial.on == "arm" else []
        return [part for part in in_arm if part in self.containers] or in_arm[:1]

    def sizing(self, scale: Scale) -> Sizing:
        return self.scales.get(scale, DEFAULT_SIZING[scale])
