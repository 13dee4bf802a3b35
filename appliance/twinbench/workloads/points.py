"""A plan's workloads, expanded into points and the files that they need."""

import itertools
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

from twinbench.errors import PlanError
from twinbench.plan.model import Frozen, Plan, Scalar, Scale
from twinbench.plan.schema import Mistake, TomlTable
from twinbench.text import suggest
from twinbench.workloads.attachments import Attachments
from twinbench.workloads.counters import with_counters
from twinbench.workloads.definition import (
    SCALES,
    Definition,
    MetricNames,
    Service,
    Sizing,
    variable,
)
from twinbench.workloads.directions import no_direction
from twinbench.workloads.files import Bundle, guest_folder
from twinbench.workloads.origins import Origin, find_origin
from twinbench.workloads.params import Param, as_scalar, as_written, label_point
from twinbench.workloads.settings import Settings, settings_at

MAX_POINTS = 1000

ServiceKey = tuple[str, ...]


class Point(Frozen):
    """One workload with one set of parameter values."""

    index: int
    workload: str
    params: dict[str, Scalar]  # only those that the plan gives, as it writes them
    label: str
    folder: str  # where its files are in Expansion.files
    env: dict[str, str]  # every parameter, normalised
    definition: Definition
    sizing: Sizing
    sized_by: Literal["plan", "open", "pilot"] = "plan"  # the others are in runs of format 1

    @property
    def is_paced(self) -> bool:
        """At an offered rate, throughput is whatever was offered."""
        offered = any(self.env.get(variable(name), "0") != "0" for name in self.definition.rates)
        return offered and self.definition.primary.better == "higher"

    def service_key(self, service: Service | None) -> ServiceKey | None:
        """Points with the same key can share one running server, or one back end."""
        if service is None:
            return None
        names = self.definition.params if service.depends_on is None else service.depends_on
        return (self.folder, *(self.env[variable(name)] for name in names))


class _Judging(TomlTable):
    judge: MetricNames


class Expansion(Frozen):
    points: tuple[Point, ...]
    files: dict[str, bytes]  # "FOLDER/relative path" -> content
    warnings: tuple[str, ...] = ()


def count_family(plan: Plan, points: Iterable[Point]) -> int:
    """All that gets a verdict, with a bill's own figures. These share the error rate."""
    others = len(plan.interactions)
    if plan.bill:  # its remainder, and the share of each item that is alone on
        others += 1 + sum(item.alone_on is not None for item in plan.bill.items)
    return sum(len(plan.comparisons) * len(point.definition.judged) + others for point in points)


def expand(plan: Plan, folder: Path, scale: Scale) -> Expansion:
    """`folder` is the plan's, which its paths are relative to. Raises PlanError."""
    attachments = Attachments(folder)
    points, origins = _points_at(plan, folder, scale, attachments)
    for other in SCALES:  # so that a smoke run finds the mistake that would end the overnight one
        if other != scale:
            _points_at(plan, folder, other, attachments)
    if not points:
        hint = "Choose another --scale, or add this one to a workload's scales."
        raise PlanError(plan.source, "workloads", f"no workload runs at scale {scale}", hint)
    bundle = Bundle()
    for name, (origin, settings) in origins.items():
        with settings.blaming(origin.keys[0]):
            bundle.add(guest_folder(name), origin.root, origin.files)
    files = bundle.files | attachments.files
    return Expansion(points=points, files=files, warnings=tuple(attachments.warnings))


def _points_at(
    plan: Plan, folder: Path, scale: Scale, attachments: Attachments
) -> tuple[tuple[Point, ...], dict[str, tuple[Origin, Settings]]]:
    points: dict[tuple[str, ...], Point] = {}
    origins: dict[str, tuple[Origin, Settings]] = {}
    for entry in plan.workloads:
        settings = settings_at(entry, scale, plan.source)
        if settings is None:
            continue
        origin = find_origin(settings, folder)
        name = origin.definition.name
        known, first = origins.setdefault(name, (origin, settings))
        if known != origin:
            problem = f"'{name}' already names a different workload, in {first.entry.key}"
            raise settings.error("name", problem, "Give this one another name.")
        for point in _sweep(origin, settings, len(points)):
            env = attachments.attach(point.definition, point.env, settings)
            point = point.changed(env=env)
            earlier = points.setdefault((name, *point.env.values()), point)
            if earlier is not point:
                problem = f"'{point.label}' repeats the point '{earlier.label}' at scale {scale}"
                raise settings.error("", problem, "Remove one, or change a parameter.")
    return tuple(points.values()), origins


def _sweep(origin: Origin, settings: Settings, start: int) -> Iterator[Point]:
    definition = _with_judged(with_counters(origin.definition), settings)
    sizing = settings.validate(
        Sizing, definition.sizing(settings.scale).model_dump() | settings.pick(Sizing.model_fields)
    )
    axes = _axes(origin, settings)
    if start + math.prod(map(len, axes.values())) > MAX_POINTS:
        problem = f"this sweep takes the plan past {MAX_POINTS} points at scale {settings.scale}"
        raise settings.error("", problem, "Sweep fewer values, or split the plan.")
    for index, values in enumerate(itertools.product(*axes.values()), start):
        params = dict(zip(axes, values, strict=True))
        yield Point(
            index=index,
            workload=definition.name,
            params=params,
            label=label_point(definition.name, params),
            folder=guest_folder(definition.name),
            env={
                variable(name): param.normalise(params.get(name, param.default))
                for name, param in definition.params.items()
            },
            definition=definition,
            sizing=sizing,
        )


def _with_judged(definition: Definition, settings: Settings) -> Definition:
    """A plan's `judge` replaces the workload's own. A metric may go by its parser's name too."""
    given = {} if "judge" in definition.params else settings.pick(["judge"])
    words = settings.validate(_Judging, {"judge": definition.judge} | given).judge
    names = {definition.source_of(metric): metric for metric in definition.metrics}
    names |= {metric.name: metric for metric in definition.metrics}
    with settings.blaming("judge"):
        for word in words:
            if word not in names:
                hint = suggest(word, (metric.name for metric in definition.metrics))
                raise Mistake(f"'{definition.name}' has no metric '{word}'", hint)
            if names[word].better is None:
                raise no_direction(names[word].name)
    return definition.changed(judge=tuple(names[word].name for word in words))


def _axes(origin: Origin, settings: Settings) -> dict[str, list[Scalar]]:
    """The values that the entry gives to each parameter."""
    params = origin.definition.params
    other_keys = (*origin.keys, *Sizing.model_fields, "judge", "scales", *SCALES)
    axes = {}
    for key, written in settings.values.items():
        with settings.blaming(key):
            if key in params:
                axes[key] = _values(params[key], written)
            elif key not in other_keys:
                problem = f"unknown parameter of '{origin.definition.name}'"
                raise Mistake(problem, suggest(key, (*params, *other_keys)))
    return axes


def _values(param: Param, written: object) -> list[Scalar]:
    values = [as_scalar(value) for value in (written if isinstance(written, list) else [written])]
    if not 1 <= len(values) <= MAX_POINTS:
        raise Mistake(
            f"a sweep has 1 to {MAX_POINTS} values", "Change the list, or remove the key."
        )
    seen: dict[str, Scalar] = {}
    for value in values:
        normal = param.normalise(value)
        if normal in seen:
            problem = f"{as_written(value)} repeats {as_written(seen[normal])} in this sweep"
            raise Mistake(problem, "Remove one of them.")
        seen[normal] = value
    return values
