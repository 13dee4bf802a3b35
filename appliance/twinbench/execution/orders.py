"""Orders that change what later rounds measure. Each is stored with the run.

None touches the spec, so the family of comparisons stays as it was frozen. Only `skip` cuts
a round short, and only for the point under way.
"""

from twinbench.model.requests import Order
from twinbench.model.status import Budget, Focus
from twinbench.store.writer import RunWriter


def record_order(writer: RunWriter, order: Order) -> None:
    command, rounds, workload, limit, _ = order
    if limit is not None and limit != writer.status().limit:
        writer.add_event("action", f"decide against a limit of {limit * 100:g}%")
        writer.update(limit=limit)
    if command == "resume":
        _resume(writer, rounds)
    elif command == "extend":
        _extend(writer, rounds or 0)
    elif command in ("skip", "unskip"):
        _skip(writer, workload or "", command == "skip")
    elif command == "focus":
        _focus(writer, workload or "", rounds or 0)
    elif command != "gate":
        writer.add_event("action", command)


def _resume(writer: RunWriter, rounds: int | None) -> None:
    """With `rounds`, exactly that many more than are complete, of every point not skipped."""
    if rounds is None:
        writer.add_event("action", "resume")
        return
    writer.add_event("action", f"resume --rounds {rounds}")
    budget = Budget(rounds=len(writer.round_seconds()) + rounds, exact=True)
    writer.update(budget=budget, focus=None)


def _extend(writer: RunWriter, rounds: int) -> None:
    """A time limit grows too, or it would end the run before the new rounds."""
    budget = writer.status().budget
    pace = writer.spec.pace(writer.round_seconds()) or 0
    seconds = budget.seconds and budget.seconds + rounds * pace
    writer.add_event("action", f"raise the limit to {budget.rounds + rounds} rounds")
    writer.update(budget=Budget(rounds=budget.rounds + rounds, exact=budget.exact, seconds=seconds))


def _skip(writer: RunWriter, workload: str, skipped: bool) -> None:
    status = writer.status()
    others = tuple(name for name in status.skipped if name != workload)
    unfocused = skipped and status.focus is not None and status.focus.workload == workload
    writer.add_event("action", f"skip {workload}" if skipped else f"take {workload} back")
    writer.update(
        skipped=(*others, workload) if skipped else others,
        focus=None if unfocused else status.focus,
    )


def _focus(writer: RunWriter, workload: str, rounds: int) -> None:
    """From the next round to begin. No rounds ends a focus."""
    if not rounds:
        writer.add_event("action", "go back to all workloads")
        writer.update(focus=None)
        return
    status = writer.status()
    begun = len(writer.round_seconds()) + (writer.running_attempt() is not None)
    focus = Focus(workload=workload, first=begun + 1, last=begun + rounds)
    writer.add_event("action", f"spend rounds {focus.first} to {focus.last} on {workload}")
    writer.update(
        focus=focus,
        skipped=tuple(name for name in status.skipped if name != workload),
        budget=status.budget.changed(rounds=max(status.budget.rounds, focus.last)),
    )
