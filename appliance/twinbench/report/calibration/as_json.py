"""A calibration for programs."""

from collections.abc import Sequence
from pathlib import Path

from twinbench.analysis.calibration import Effort, KnownRun, PlantedTally, Tally
from twinbench.report.calibration.as_text import USUAL_METHOD
from twinbench.stats.calibration import Look
from twinbench.stats.figures import as_bounds, as_percent


def describe_calibration(tally: Tally, others: Sequence[Path]) -> dict[str, object]:
    usual = {"first_rounds": tally.usual_first, "all_rounds": tally.usual_all}
    return {
        "outcome": tally.outcome,
        "emulated": any(each.spec.emulated for each in tally.results) if tally.results else None,
        "labels": [label._asdict() for label in tally.labels],
        "aa": {
            "asked": tally.calibration.runs,
            "started": len(tally.identical),
            "complete": tally.complete,
            "false_alarms": tally.alarms,
            "allowed": tally.allowed,
        },
        "usual_method": {
            "method": USUAL_METHOD,
            **{key: {"significant": count, "of": of} for key, (count, of) in usual.items()},
        },
        "planted": [_planted(each, tally.calibration.planted_runs) for each in tally.planted],
        "runs": list(map(_run, tally.runs)),
        "set_aside": list(map(str, others)),
    }


def _planted(planted: PlantedTally, asked: int) -> dict[str, object]:
    return {
        "effect_pct": as_percent(planted.effect),
        "asked": asked,
        "started": planted.started,
        "finished": planted.finished,
        "covered_at_end": planted.covered_at_end,
        "covered_throughout": planted.covered_throughout,
        "decided": planted.decided,
        "median_to_verdict": _effort(planted.to_verdict),
        "median_to_stop": _effort(planted.to_stop),
    }


def _effort(effort: Effort | None) -> dict[str, float] | None:
    return {"rounds": effort.rounds, "minutes": round(effort.seconds / 60, 2)} if effort else None


def _run(run: KnownRun) -> dict[str, object]:
    course, first = run.course, run.course.first_verdict
    return {
        "run": run.name,
        "effect_pct": as_percent(course.truth),
        "state": run.state,
        "problem": run.problem,
        "missed_at_rounds": course.misses,
        "covers_at_end": course.covers_at_end,
        "covers_throughout": course.covers_throughout,
        "first_verdict_round": first.round if first else None,
        "rounds": list(map(_look, course.looks)),
    }


def _look(look: Look) -> dict[str, object]:
    return {
        "round": look.round,
        "minutes": round(look.seconds / 60, 2),
        "change_pct": as_percent(look.judgement.change),
        **as_bounds(look.judgement.interval),
        "verdict": look.judgement.verdict,
        "usual_change_pct": as_percent(look.usual_change),
    }
