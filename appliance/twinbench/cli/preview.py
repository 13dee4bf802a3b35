"""What `check` prints: a plan as this host would run it."""

from dataclasses import replace

from twinbench.analysis.hiding import hide_in_point
from twinbench.build.image import find_image
from twinbench.plan.hidden import Hidden
from twinbench.plan.model import Arm
from twinbench.plan.units import format_duration, format_size
from twinbench.planning.budget import describe_outlook
from twinbench.planning.proposal import Proposal
from twinbench.stats.figures import as_percent
from twinbench.stats.interval import FIRST_INTERVAL
from twinbench.text import columns, plural


def describe_proposal(proposal: Proposal) -> dict[str, object]:
    proposal = _cover(proposal)
    plan = proposal.plan
    return {
        "title": plan.title,
        "scale": proposal.scale,
        "emulated": proposal.bench.why_emulated is not None,
        "nested": proposal.bench.nested,
        "image": proposal.image.name,
        "arms": [arm.model_dump() for arm in plan.arms],
        "comparisons": [pair.model_dump() for pair in plan.comparisons],
        "interactions": [each.model_dump() for each in plan.interactions],
        "points": [
            {
                "workload": point.workload,
                "params": point.params,
                **point.sizing.model_dump(),
                "sized_by": point.sized_by,
            }
            for point in proposal.expansion.points
        ],
        "first_interval_round": FIRST_INTERVAL,
        "max_rounds": proposal.budget.rounds,
        "usual_rounds": proposal.outlook.usual_rounds,
        "resolvable_pct": as_percent(proposal.outlook.resolvable),
        "estimated_round_seconds": round(proposal.outlook.round_seconds),
        "estimated_max_seconds": round(proposal.outlook.most_seconds),
        "warnings": proposal.warnings,
    }


def format_proposal(proposal: Proposal) -> str:
    proposal = _cover(proposal)
    plan, bench = proposal.plan, proposal.bench
    arms = [
        [arm.name, arm.virt, str(arm.vcpus), format_size(arm.memory or 0), _settings(arm)]
        for arm in plan.arms
    ]
    points = [
        [point.label, str(point.sizing.trials), format_duration(point.sizing.seconds)]
        for point in proposal.expansion.points
    ]
    built = "" if find_image(proposal.image) else ", which the run will build first"
    lines = [
        plan.title,
        "",
        columns([["arm", "virt", "vCPUs", "memory", "settings"], *arms], right=(2, 3)),
        "",
        *(f"Compares {pair.arm} against {pair.control}" for pair in plan.comparisons),
        "",
        columns([["workload", "trials an arm", "each"], *points], right=(1, 2)),
        "",
        f"Scale {proposal.scale}, {plural(len(points), 'point')}, "
        f"image {proposal.image.name}{built}.",
        *describe_outlook(proposal.outlook, plan.stop.margin),
        *([f"EMULATED: {bench.why_emulated}"] if bench.why_emulated else []),
        *(["NESTED: each Xen arm boots its own Xen inside a guest."] if bench.nested else []),
        *(f"Warning: {warning}" for warning in proposal.warnings),
    ]
    return "\n".join(lines)


def _cover(proposal: Proposal) -> Proposal:
    hidden, expansion = Hidden(proposal.plan), proposal.expansion
    points = tuple(hide_in_point(point, hidden.in_values) for point in expansion.points)
    return replace(
        proposal,
        plan=hidden.in_plan(proposal.plan),
        expansion=expansion.model_copy(update={"points": points}),
        warnings=tuple(map(hidden.in_said, proposal.warnings)),
    )


def _settings(arm: Arm) -> str:
    named = {
        "kernel": arm.kernel,
        "image": arm.image,
        "xen": arm.xen_cmdline,
        "host": arm.host_cmdline,
        "host kernel": arm.host_kernel,
        "cpu": arm.cpu.text,
        "hash key": arm.hash_key and f"{arm.hash_key[:8]}...",
        "env": " ".join(arm.env),
        "setup": arm.setup and "yes",
    }
    parts = [arm.cmdline, *(f"{name}: {value}" for name, value in named.items() if value)]
    return "; ".join(filter(None, parts)) or "the defaults"
