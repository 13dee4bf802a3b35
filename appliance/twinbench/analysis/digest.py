"""From a result to its readings, and to the facts that could explain a shift."""

import hashlib
import math
import statistics
from collections.abc import Iterator, Mapping

from twinbench.analysis.result import Result
from twinbench.analysis.rows import Row, rounds_of
from twinbench.analysis.software import find_software
from twinbench.model.history import Digest, Reading
from twinbench.plan.model import NOT_SETTINGS

# What a nightly job changes on purpose. An arm stays the same arm whatever these name.
_FOLLOWED = {"kernel", "host_kernel", "image", "microcode"}
_TOOLS = {"qemu": "QEMU"}


def digest_result(result: Result, files: Mapping[str, bytes]) -> Digest:
    spec, readings, software = result.spec, {}, find_software(result)
    for row in result.judged_rows:
        for reading in _read(result, row, files, software):
            readings[reading.series] = reading
    labels: list[str] = [label.name for label in result.labels]
    about = spec.id, spec.created, spec.plan.title, spec.plan.stop.margin, labels
    return Digest(*about, _list_host_facts(result), list(readings.values()))


def _read(
    result: Result, row: Row, files: Mapping[str, bytes], software: Mapping[str, Mapping[str, str]]
) -> Iterator[Reading]:
    rounds = rounds_of(result.deltas, row.point, row.metric, row.comparison).values()
    means = [delta.means for delta in rounds if delta.positive]
    judgement, pair, stored = row.judgement, row.comparison, result.hider.stored
    if not means or judgement.change is None or not judgement.control:
        return
    point = stored.points[row.point.index]
    own = sorted((name, x) for name, x in files.items() if name.startswith(f"{point.folder}/"))
    commands = point.definition.model_dump_json(include={"server", "backend", "trial"})
    shared = {"workload": _hash(commands, [content for _, content in own])[:8]}
    shared["trial length"] = f"{point.sizing.seconds:g} s"
    host = stored.host
    same = (
        (result.host.cpu_model, result.host.uuid),  # a stick keeps its name from host to host
        host and (host.link, host.driver and host.driver.uri),
        stored.scale,
        point.workload,
        sorted(point.params.items()),
        row.metric.name,
        row.metric.unit,
    )

    def read(arm: str | None, value: float, logs: list[float]) -> Reading:
        names = [pair.control, *filter(None, [arm])]
        arms = [
            stored.plan.arm(x).model_dump(exclude=_FOLLOWED | NOT_SETTINGS, exclude_defaults=True)
            for x in names
        ]
        facts = dict(shared)
        for name in names:
            own_facts = {**_list_arm_facts(result, name), **software[name]}
            facts |= {f"{key} in {name}": text for key, text in own_facts.items()}
        error = statistics.stdev(logs) / math.sqrt(len(logs)) if logs[1:] else 0
        bounds = [1 + x for x in judgement.interval] if arm and judgement.interval else [None] * 2
        about = row.point.label, row.metric.name, row.metric.unit, row.metric.better or "lower"
        verdict = judgement.verdict if arm else None
        series = _hash(same, names, arms)
        return Reading(
            series, *about, pair.control, arm, value, error, bounds[0], bounds[1], verdict, facts
        )

    if not point.definition.trial.pilot:  # or each run sizes its work to one level
        yield read(None, judgement.control, [math.log(control) for control, _ in means])
    if not row.rules.unfit and judgement.change > -1:
        yield read(pair.arm, 1 + judgement.change, [math.log(b) - math.log(a) for a, b in means])


def _hash(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:16]


def _list_arm_facts(result: Result, name: str) -> dict[str, str]:
    if not (boot := result.boot_of(name)):
        return {}
    seen, arm, built = (
        boot.observation,
        result.hider.stored.plan.arm(name),
        result.hider.stored.built,
    )
    facts = {
        "kernel": seen.kernel,
        "kernel build": seen.kernel_build,
        "image": built and built.own_images.get(arm.image or ""),
        "Xen": seen.xen and seen.xen.version,
        "host kernel": boot.host and boot.host.kernel,
        "microcode": boot.host_facts.microcode,
    }
    return {key: text for key, text in facts.items() if text}


def _list_host_facts(result: Result) -> dict[str, str]:
    spec, host, built = result.spec, result.host, result.spec.built
    versions = spec.host.versions if spec.host else {}
    facts = {
        "host kernel": host.kernel,
        "host command line": host.cmdline,
        "microcode": host.microcode,
        "SMT": {True: "on", False: "off", None: None}[host.smt],
        "governor": host.governor,
        **{_TOOLS.get(name, name): version for name, version in versions.items()},
        "image": built and f"{built.image.name} of {built.image.built[:16]}",
        "twinbench": spec.version,
    }
    return {key: text for key, text in facts.items() if text}
