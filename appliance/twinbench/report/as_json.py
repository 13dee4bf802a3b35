"""The result as JSON. Scripts are written against these keys: add to them, never rename or drop."""

import json
from collections.abc import Sequence

from twinbench.analysis.capacity.advice import Advice, advise
from twinbench.analysis.capacity.needs import Need
from twinbench.analysis.contrasts import find_shared
from twinbench.analysis.decision import Ruling, decide, decide_together, worst_case
from twinbench.analysis.failures import find_failing_arms
from twinbench.analysis.fleet import Fleet
from twinbench.analysis.impact import count_verdicts, find_impact
from twinbench.analysis.parameter_costs import ParameterCost, find_parameter_costs
from twinbench.analysis.published import set_beside
from twinbench.analysis.result import ArmResult, Result
from twinbench.analysis.rows import InteractionRow, Row
from twinbench.analysis.scorecard import Score, find_scores
from twinbench.analysis.software import find_software
from twinbench.mitigations.exposure import find_guest_exposures
from twinbench.mitigations.observation import Observation
from twinbench.mitigations.states import describe
from twinbench.model.spec import Spec
from twinbench.model.status import Fault, Status
from twinbench.model.usage import Usage
from twinbench.plan.model import Arm
from twinbench.report.bill_json import describe_bill
from twinbench.report.contrasts import describe_contrasts
from twinbench.report.decision import state_decision
from twinbench.report.finding import state_finding
from twinbench.report.fleet_json import describe_cost, describe_fleet
from twinbench.report.published import describe_beside
from twinbench.report.sections.differences import describe_settings
from twinbench.report.sections.targets import describe_targets
from twinbench.report.why import describe_why
from twinbench.report.wording import format_command
from twinbench.stats.delta import NAMED_LIMITS
from twinbench.stats.figures import as_bounds, as_percent
from twinbench.stats.judge import Judgement
from twinbench.workloads.points import Point
from twinbench.workloads.ramps import offered_rates

FORMAT = 1


def render(results: Sequence[Result]) -> str:
    runs = [describe_result(result) for result in results]
    if len(runs) == 1:
        return json.dumps(runs[0], indent=1)
    ids = {result.spec.shared_id for result in results}
    several: dict[str, object] = {"format": FORMAT, "decision": decide_together(results)}
    several |= {**({"run": ids.pop()} if len(ids) == 1 else {}), "runs": runs}
    several["between_runs"] = describe_contrasts(results, find_shared(results))
    return json.dumps(several, indent=1)


def describe_result(result: Result) -> dict[str, object]:
    spec, failure, advice = result.spec, result.status.failure, advise(result)
    margin, ruling = spec.plan.stop.margin, decide(result)
    host = spec.describe_host() | {"name": spec.host_name, "facts": result.host.model_dump()}
    return {
        "format": FORMAT,
        "decision": ruling.decision,
        "grounds": _grounds(result, ruling),
        "run": spec.id,
        "group": spec.member and spec.member.group,
        "file": result.hider.hide_in_file(result.file),
        "title": spec.plan.title,
        "created": spec.created,
        "tags": list(spec.tags),
        "bisect": spec.step and {"id": spec.step.bisection, "step": spec.step.question.kind},
        "explains": spec.explains and spec.explains.run,
        "state": result.status.state,
        "error": failure and {"message": failure.message, "hint": failure.hint},
        "finding": state_finding(result, advice).sentences,
        "verdicts": count_verdicts(result.judged_rows),
        "command": format_command(spec),
        "emulated": spec.emulated,
        "imported": spec.imported and spec.imported.source,
        "nested": any(each.name == "nested" for each in result.labels)
        or (None if spec.imported else False),
        "labels": [label._asdict() for label in result.labels],
        "study": _study(result),
        "scale": spec.scale,
        "seed": spec.measured.seed if spec.host else None,
        "margin_pct": as_percent(spec.plan.stop.margin),
        "rounds": result.rounds,
        "interleaved": None if spec.imported else "boot" if spec.by_boot else "trial",
        "host": None if spec.imported else host,
        "arms": [_arm(arm) | _machine(result, arm.arm) for arm in result.arms],
        "differences": [
            {"control": pair.control, "arm": pair.arm, "what": each.what}
            | {"control_state": each.control, "arm_state": each.arm}
            for pair, found in result.differences.items()
            for each in found
        ],
        "settings": describe_settings(result),
        "software": find_software(result),
        "why": list(map(describe_why, result.why)),
        "results": [_row(row, result.status, margin) | _link(result, row) for row in result.rows],
        "scorecard": [_score(score) for score in find_scores(result)],
        "capacity": _capacity(advice, result.fleet) | describe_fleet(advice, result.fleet),
        "bill": spec.plan.bill and describe_bill(spec.plan.bill, result),
        "sizing": [
            {**_point(point), "sized_by": point.sized_by}
            | {"trials": point.sizing.trials, "seconds": point.sizing.seconds}
            for point in (() if spec.imported else spec.points)
        ],
        "targets": describe_targets(result),
        "saturation": result.status.saturation,
        "dropped": [
            _point(spec.points[index]) | {"reason": reason}
            for index, reason in result.status.dropped.items()
        ],
        "faults": [_fault(spec, fault) for fault in result.status.faults],
        "failing_arms": [each._asdict() for each in find_failing_arms(spec, result.status.faults)],
        "skipped": list(result.status.skipped),
        "waiting": result.status.waiting,
        "actions": [
            {"time": event.time, "text": event.text}
            for event in result.events
            if event.kind == "action"
        ],
        "interactions": [_interaction(row) for row in result.interactions],
        "parameter_costs": [_parameter_cost(cost) for cost in find_parameter_costs(result)],
        "warnings": list(result.warnings),
    }


def _study(result: Result) -> dict[str, object] | None:
    plan = result.spec.plan
    figures = [describe_beside(each, plan.stop.margin) for each in set_beside(result)]
    return plan.study.model_dump() | {"figures": figures} if plan.study else None


def _grounds(result: Result, ruling: Ruling) -> dict[str, object]:
    row = ruling.worst
    worst = row and {"metric": row.metric.name, "loss_pct": as_percent(worst_case(row))}
    return {
        "text": state_decision(result, ruling),
        "limit_pct": as_percent(result.limit),
        "worst": row and worst and _subject(row) | worst,
        "more_rounds": ruling.more_rounds,
        "more_seconds": ruling.more_seconds and round(ruling.more_seconds),
    }


def _arm(result: ArmResult) -> dict[str, object]:
    """What the guest reported is null until it has booted."""
    boot = result.boot
    seen, checks = (boot.observation, boot.verification) if boot else (None, None)
    mitigations = describe(seen.vulnerabilities) if seen else {}
    return {
        "name": result.arm.name,
        "levels": result.arm.levels,
        "copies": boot and boot.copies,
        "neighbours": boot and boot.neighbours,
        "switch": result.arm.switch,
        "runtime": result.arm.runtime,
        "virt": seen and seen.virt,
        "kernel": seen and seen.kernel,
        "cmdline": seen and seen.cmdline,
        "cpu_model": seen and seen.cpu_model,
        "vcpus": seen and seen.vcpus,
        "memory": seen and seen.memory,
        "xen": seen and seen.xen and seen.xen.model_dump(exclude={"log"}),
        "boot_seconds": boot and round(boot.seconds, 2),
        "verified": result.verified,
        "checked": checks.checked if checks else [],
        "unchecked": checks.unchecked if checks else [],
        "forced": checks.forced if checks else [],
        "mitigations": {name: each.model_dump() for name, each in mitigations.items()},
        "exposure": _exposure(seen),
        "host_exposure": _exposure(boot.host if boot else None),
        "microcode": boot and boot.host_facts.microcode,
        "checker": boot and boot.checker and boot.checker.model_dump(),
    }


def _machine(result: Result, arm: Arm) -> dict[str, object]:
    host, usage = result.spec.host, result.usage_of([arm])
    machine = host and host.machine_for(arm)
    return {
        "machine": machine and machine.uri,
        "steal_pct": as_percent(usage.steal.mean),
        "peak_steal_pct": as_percent(usage.steal.peak),
        "link_speed": host and host.link_speed(arm),
    }


def _link(result: Result, row: Row) -> dict[str, object]:
    """The mean over its trials, in the arm where that is higher."""
    sides = (row.comparison.control, row.comparison.arm)
    used = [result.usage.get((row.point.index, name), Usage()) for name in sides]
    rates = [round(x.link_rate.mean, 3) for x in used if x.link_rate.mean is not None]
    loads = [x.link_load.mean for x in used if x.link_load.mean is not None]
    return {"link_rate": max(rates, default=None), "link_pct": as_percent(max(loads, default=None))}


def _exposure(seen: Observation | None) -> list[dict[str, object]]:
    return [each._asdict() for each in find_guest_exposures(seen)] if seen else []


def _row(row: Row, status: Status, margin: float) -> dict[str, object]:
    judgement = row.judgement
    impact = find_impact(judgement, margin) if row.judged else None
    low, high = judgement.difference_interval or (None, None)
    return {
        **_point(row.point),
        "offered_rate": next(iter(offered_rates(row.point, status.saturation).values()), 0) or None,
        "pilot_limited": row.point.index in status.limited_pilots,
        "metric": row.metric.name,
        "primary": row.primary,
        "unit": row.metric.unit,
        "better": row.metric.better,
        **row.comparison.model_dump(),
        "control_value": judgement.control,
        "arm_value": judgement.arm,
        **_change(judgement),
        "difference": judgement.difference,
        "low_difference": low,
        "high_difference": high,
        "verdict": judgement.verdict if row.judged else None,
        "withheld": judgement.withheld if row.judged else None,
        "bound": "at-least" if judgement.bound else None,
        "limited_by": NAMED_LIMITS.get(judgement.limited),
        "set_aside": row.set_aside,
        "area": row.point.definition.area,
        "impact": impact and impact.name,
        "impact_uncertain": impact and impact.uncertain,
    }


def _score(score: Score) -> dict[str, object]:
    return {
        "area": score.area,
        **score.comparison.model_dump(),
        "cost_pct": as_percent(score.cost),
        **as_bounds(score.interval),
        "verdicts": count_verdicts(score.rows),
    }


def _capacity(advice: Advice, fleet: Fleet | None) -> dict[str, object]:
    return {
        "withheld": advice.withheld,
        "fleet": fleet and fleet.hosts,
        "utilisation_pct": fleet and as_percent(fleet.utilisation),
        "target_utilisation_pct": fleet and as_percent(fleet.target or fleet.utilisation),
        "needs": [_need(need, fleet) for need in advice.needs],
        "unanswered": [_subject(each.row) | {"reason": each.reason} for each in advice.unanswered],
        "layers": advice.layers,
        "assumptions": advice.assumptions,
        "advice": advice.moves,
    }


def _need(need: Need, fleet: Fleet | None) -> dict[str, object]:
    fleet = fleet and fleet.running(need.row.point.index)
    return {
        **_subject(need.row),
        "basis": need.basis,
        "decided": need.decided,
        "extra_pct": as_percent(need.extra),
        **as_bounds(need.interval),
        "hosts": fleet and fleet.hosts_for(need.extra),
        "low_hosts": fleet and fleet.hosts_for(need.interval.low),
        "high_hosts": fleet and fleet.hosts_for(need.interval.high),
        "add_hosts": fleet and fleet.hosts_for(need.extra) - fleet.hosts,
        "utilisation_if_none_pct": fleet and as_percent(fleet.utilisation_with(need.extra)),
        **describe_cost(need, fleet),
    }


def _point(point: Point | None) -> dict[str, object]:
    return {"workload": point and point.workload, "params": point and point.params}


def _subject(row: Row) -> dict[str, object]:
    return _point(row.point) | row.comparison.model_dump()


def _fault(spec: Spec, fault: Fault) -> dict[str, object]:
    point = None if fault.point is None else spec.points[fault.point]
    return fault.model_dump(exclude={"point"}) | _point(point)


def _interaction(row: InteractionRow) -> dict[str, object]:
    return {
        **_point(row.point),
        "metric": row.metric.name,
        **row.interaction.model_dump(),
        "first_params": (row.base or row.point).params,
        **_change(row.judgement),
        "verdict": row.judgement.verdict,
        "withheld": row.judgement.withheld,
    }


def _parameter_cost(cost: ParameterCost) -> dict[str, object]:
    return {
        **_point(cost.point),
        "across": cost.point.across,
        "first_params": cost.base.params,
        "arm": cost.arm,
        "unit": cost.unit,
        "first_cpu_per_op": cost.judgement.control,
        "cpu_per_op": cost.judgement.arm,
        **_change(cost.judgement),
    }


def _change(judgement: Judgement) -> dict[str, object]:
    return {
        "rounds": judgement.rounds,
        "change_pct": as_percent(judgement.change),
        **as_bounds(judgement.interval),
    }
