"""A reboot under way. Its machine, its arm and its time so far all matter, so none is cut off."""

from textual.content import Content

from twinbench.analysis.result import Result
from twinbench.report.wording import describe_activity
from twinbench_tui.content import line


def describe_reboot(result: Result) -> str:
    """Empty unless there is one."""
    status, activity = result.status, result.status.activity
    if not (result.spec.reboots_host and status.state == "running") or status.waiting:
        return ""
    return activity.detail if activity.phase in ("starting", "booting") else ""


def draw_reboot(result: Result, before: Content, width: int) -> list[Content]:
    """On one line where it fits, or else the round on one and the reboot below."""
    spec, status = result.spec, result.status
    whole = before + line(describe_activity(spec, status, result.rounds))
    if whole.cell_length <= width:
        return [whole]
    bare = status.changed(activity=status.activity.changed(detail=""))
    head = before + line(describe_activity(spec, bare, result.rounds))
    return [head, *line(describe_reboot(result)).wrap(max(width, 10))]
