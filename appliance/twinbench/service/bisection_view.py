"""A bisection as it stands, for those who watch it."""

import contextlib
from pathlib import Path

from twinbench.analysis.steps import answer_step, list_costs
from twinbench.errors import StoreError
from twinbench.host.affinity import make_way_for
from twinbench.model.bisection import Bisection
from twinbench.report.wording import describe_activity
from twinbench.store.bisections import read_bisection
from twinbench.store.catalog import run_file_of
from twinbench.store.reader import Run


def view_bisection(file: Path) -> Bisection:
    """With the activity of the step under way, and its rounds so far."""
    found = read_bisection(file)
    if step := found.under_way:
        with contextlib.suppress(StoreError, OSError), Run(run_file_of(step.run)) as run:
            if run.is_live():
                make_way_for(run.spec.host)
            status, rows = run.status(), answer_step(run.spec, run.deltas())
            costs = tuple(list_costs(rows[0][0])) if len(rows) == 1 else ()
            # Without its point and detail, which are private and change too often.
            phase = status.activity.changed(point=None)
            phase = phase if phase.phase == "building" else phase.changed(detail="")
            doing = describe_activity(run.spec, status.changed(activity=phase), len(run.rounds()))
            return found.changed(
                steps=(*found.steps[:-1], step.changed(costs=costs)),
                activity=f"Step {len(found.steps)}. {doing}" * (found.state == "running"),
            )
    return found
