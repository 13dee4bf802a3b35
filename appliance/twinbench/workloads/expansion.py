"""A plan's workloads, expanded into points and the files that they need."""

import functools
import itertools
import math
from collections.abc import Iterator
from pathlib import Path

from twinbench.errors import PlanError
from twinbench.plan.copies import has_company, has_copies
from twinbench.plan.model import Arm, Frozen, Plan, Scalar, Scale
from twinbench.plan.schema import Mistake, TomlTable
from twinbench.text import suggest
from twinbench.workloads.across import read_across
from twinbench.workloads.attachments import Attachments
from twinbench.workloads.counters import with_counters
from twinbench.workloads.definition import (
    SCALES,
    Definition,
    MetricNames,
    Sizing,
    variable,
)
from twinbench.workloads.directions import no_direction
from twinbench.workloads.files import Bundle, guest_folder
from twinbench.workloads.host_metrics import with_host_metrics
from twinbench.workloads.open_loop import Slo, against_target, at_offered_rate, read_slo
from twinbench.workloads.origins import Origin, find_origin
from twinbench.workloads.params import Param, as_scalar, as_written, label_point
from twinbench.workloads.points import MAX_POINTS, Point
from twinbench.workloads.published import check_figures
from twinbench.workloads.settings import Settings, settings_at
from twinbench.workloads.sizing import size_trials

_Origins = dict[str, tuple[Origin, Settings]]  # by workload, with the entry that first named it


class _Judging(TomlTable):
    judge: MetricNames


class Expansion(Frozen):
    points: tuple[Point, ...]
    neighbours: dict[str, Point]  # by arm
    files: dict[str, bytes]  # "FOLDER/relative path" -> content
    warnings: tuple[str, ...] = ()


def expand(plan: Plan, folder: Path, scale: Scale) -> Expansion:
    """`folder` is the plan's, which its paths are relative to. Raises PlanError."""
    attachments = Attachments(folder)
    points, origins = _points_at(plan, folder, scale, attachments)
    of_any_scale = list(points)
    for other in SCALES:  # so that a smoke run finds the mistake that would end the overnight one
        if other != scale:
            of_any_scale += _points_at(plan, folder, other, attachments)[0]
    check_figures(plan, [(point.definition, point.across) for point in of_any_scale])
    if not points:
        hint = "Choose another --scale, or add this one to a workload's scales."
        raise PlanError(plan.source, "workloads", f"no workload runs at scale {scale}", hint)
    neighbours = {
        arm.name: _beside(arm, plan, folder, scale, attachments, origins)
        for arm in plan.arms
        if arm.neighbours
    }
    bundle = Bundle([file for origin, _ in origins.values() for file in origin.archives])
    for name, (origin, settings) in origins.items():
        with settings.blaming(origin.keys[0]):
            bundle.add(guest_folder(name), origin.root, origin.files)
    files = bundle.files | attachments.files
    return Expansion(
        points=points, neighbours=neighbours, files=files, warnings=tuple(attachments.warnings)
    )


def _points_at(
    plan: Plan, folder: Path, scale: Scale, attachments: Attachments
) -> tuple[tuple[Point, ...], _Origins]:
    points: dict[tuple[str, ...], Point] = {}
    origins: _Origins = {}
    for entry in plan.workloads:
        settings = settings_at(entry, scale, plan.source)
        if settings is None:
            continue
        for point in _sweep(plan, _find_origin(settings, folder, origins), settings, len(points)):
            point = attachments.attach(point, settings)
            key = (point.workload, str(point.slo), *point.env.values())
            earlier = points.setdefault(key, point)
            if earlier is not point:
                problem = f"'{point.label}' repeats the point '{earlier.label}' at scale {scale}"
                raise settings.error("", problem, "Remove one, or change a parameter.")
    return tuple(points.values()), origins


def _beside(
    arm: Arm, plan: Plan, folder: Path, scale: Scale, attachments: Attachments, origins: _Origins
) -> Point:
    """What its neighbours run. Each has its own client, and so needs no driver."""
    assert arm.neighbours
    entry = arm.neighbours.workload.changed(key=f"arms.{arm.name}.neighbours")
    for key in ("scales", "slo"):
        if key in entry.settings:
            raise PlanError(plan.source, f"{entry.key}.{key}", "neighbours have none", "Remove it.")
    settings = settings_at(entry, scale, plan.source)
    assert settings
    point, *others = _sweep(plan, _find_origin(settings, folder, origins), settings, 0)
    if others or any("%" in point.env[variable(name)] for name in point.definition.rates):
        hint = "Give each parameter one value, and a rate as a number."
        raise settings.error("", "neighbours run one fixed load", hint)
    if "trial" in point.definition.containers:
        raise settings.error(
            "", "neighbours run no trial in a container", "Choose another workload."
        )
    local = point.definition.changed(trial=point.definition.trial.changed(on="arm"))
    return attachments.attach(point.changed(definition=local), settings)


def _find_origin(settings: Settings, folder: Path, origins: _Origins) -> Origin:
    origin = find_origin(settings, folder)
    name = origin.definition.name
    known, first = origins.setdefault(name, (origin, settings))
    if known != origin:
        problem = f"'{name}' already names a different workload, in {first.entry.key}"
        raise settings.error("name", problem, "Give this one another name.")
    return origin


def _sweep(plan: Plan, origin: Origin, settings: Settings, start: int) -> Iterator[Point]:
    own, axes = origin.definition, _axes(origin, settings)
    label, slo = _find_slo(own, settings)
    usual = size_trials(own, settings.scale, bool(slo), any(map(has_company, plan.arms)))
    sizing = settings.validate(Sizing, usual.model_dump() | settings.pick(Sizing.model_fields))
    if start + math.prod(map(len, axes.values())) > MAX_POINTS:
        problem = f"this sweep takes the plan past {MAX_POINTS} points at scale {settings.scale}"
        raise settings.error("", problem, "Sweep fewer values, or split the plan.")

    @functools.cache
    def define(has_rate: bool) -> Definition:
        definition = at_offered_rate(own) if has_rate or slo else own
        definition = with_counters(definition)
        if slo:
            definition = against_target(definition)
        if has_copies(plan.arms):
            definition = with_host_metrics(definition, slowest=not slo)
        return _with_judged(definition, settings)

    across = read_across(own, axes, settings)
    bases: dict[tuple[str, ...], int] = {}
    for index, values in enumerate(itertools.product(*axes.values()), start):
        params = dict(zip(axes, values, strict=True))
        base = bases.setdefault(tuple(repr(params[key]) for key in params if key != across), index)
        env = {
            variable(name): param.normalise(params.get(name, param.default))
            for name, param in own.params.items()
        }
        if slo:
            params["slo"], env[variable(own.rates[0])] = label, "0"
        yield Point(
            index=index,
            workload=own.name,
            params=params,
            label=label_point(own.name, params),
            folder=guest_folder(own.name),
            env=env,
            definition=define(any(env[variable(name)] != "0" for name in own.rates)),
            sizing=sizing,
            slo=slo,
            across=across,
            base=None if base == index else base,
        )


def _find_slo(definition: Definition, settings: Settings) -> tuple[str, Slo | None]:
    """A plan's replaces the workload's own, as a `rate` in the plan does."""
    given = {} if "slo" in definition.params else settings.pick(["slo"])
    rates = list(settings.pick(definition.rates))
    if not given and (rates or definition.slo is None):
        return "", None
    with settings.blaming("slo"):
        if rates:
            raise Mistake("the search for it sets the rate", f"Remove `{rates[0]}` or `slo`.")
        return read_slo(given.get("slo", definition.slo), at_offered_rate(definition))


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
    other_keys = (*origin.keys, *Sizing.model_fields, "judge", "slo", "across", "scales", *SCALES)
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
