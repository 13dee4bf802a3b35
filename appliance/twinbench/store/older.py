"""What shows damage in a file of format 1 or 2, which has no checksums: it contradicts itself."""

import math
import sqlite3
from collections.abc import Sequence

from twinbench.analysis.deltas import find_deltas
from twinbench.model.records import Trial
from twinbench.model.spec import Spec
from twinbench.stats.delta import Delta
from twinbench.store.checksums import Row, Tables
from twinbench.store.schema import read_delta

# With more, a reader checks only the deltas: going through the trials would hold up the opening.
FEW_TRIALS = 20_000

_CONTRADICTION = """
SELECT round FROM deltas WHERE round NOT IN (SELECT round FROM attempts WHERE state = 'complete')
UNION ALL
SELECT round FROM attempts WHERE state = 'complete' AND round NOT IN (SELECT round FROM deltas)
"""
_MEANS_DIFFER = """
UNION ALL
SELECT round FROM deltas WHERE (NOT control_disturbed AND control_mean IS NOT control_calm_mean)
    OR (NOT arm_disturbed AND arm_mean IS NOT arm_calm_mean)
"""


def check_deltas_alone(tables: Tables) -> None:
    if rounds := tables.ask(_CONTRADICTION + _MEANS_DIFFER * (tables.format == 2)):
        raise sqlite3.DatabaseError(f"the figures of round {rounds[0][0]} contradict each other")


def check_round(tables: Tables, spec: Spec, number: int, trials: Sequence[Trial]) -> None:
    """The trials may give more deltas than were stored: those of a workload that was skipped."""
    if {trial.arm for trial in trials} - {arm.name for arm in spec.plan.arms}:
        raise sqlite3.DatabaseError(f"a trial of round {number} belongs to no arm")
    from_trials = find_deltas(spec, trials, finished=True)
    for row in tables.read("deltas", "WHERE round = ?", number):
        delta = from_trials.get(row[1:5])
        if not delta or not (delta == read_delta(row) if tables.format == 2 else _fits(row, delta)):
            raise sqlite3.DatabaseError(f"the figures of round {number} are not its trials'")


def _fits(row: Row, delta: Delta) -> bool:
    """Format 1 kept the log ratio of the plain means, but paired other trials if some were lost."""
    log_ratio, (control, arm) = row[-1], delta
    if log_ratio is None or any(row[5:7]) or control.trials != arm.trials or delta.void:
        return True
    return delta.positive and math.isclose(
        log_ratio, math.log(delta.means[1]) - math.log(delta.means[0]), abs_tol=1e-12
    )
