"""Results as a reader asks for them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from twinbench.analysis.capacity.parts import place_parts
from twinbench.analysis.fleet import Fleet
from twinbench.analysis.gate import Gate
from twinbench.analysis.result import Result
from twinbench.errors import InputError
from twinbench.store.reader import Run
from twinbench.store.results import read_result


class ReportOptions(NamedTuple):
    fleet: Fleet | None = None
    gate: Gate | None = None
    redact: bool = False


def read_results(run_files: Iterable[Path], options: ReportOptions | None = None) -> list[Result]:
    (fleet, gate, redacted), results = options or ReportOptions(), []
    for run_file in run_files:
        with Run(run_file) as run:
            results.append(replace(read_result(run), gate=gate))
            refuse_blind_gate(gate, run.spec.lacks_control)
    if fleet:
        results = with_fleet(results, fleet)
    if not redacted:
        return results
    from twinbench.analysis.redaction import redact  # few reports need its slow imports

    return redact(results)


def with_fleet(results: Sequence[Result], fleet: Fleet) -> list[Result]:
    """Raises InputError for a part of a mix that does not name one point."""
    fleets = place_parts(fleet, [result.spec.points for result in results])
    return [replace(result, fleet=own) for result, own in zip(results, fleets, strict=True)]


def refuse_blind_gate(gate: Gate | None, control_assumed: bool) -> None:
    if gate and control_assumed:
        raise InputError(
            f"{gate.option} must know which arm is the control, and imported trials do not say.",
            "Import them with --control ARM.",
        )
