"""An arm's microcode, checked by the revision that its host reports."""

from twinbench.plan.model import Frozen
from twinbench.verify.outcomes import Problem, Verification

_SETTING = "host microcode"


class Revisions(Frozen):
    """As /proc/cpuinfo writes them."""

    first: str | None = None  # in the arm's first boot of the run
    offered: tuple[str, ...] = ()  # by its `microcode`, for this CPU, in rising order


def verify_microcode(revision: str | None, known: Revisions, found: Verification) -> Verification:
    """Adds to what was found. An update that did not load is measured, and the result says so."""
    if revision != known.first:
        problem = Problem(
            setting=_SETTING,
            reason=f"The host reports revision {revision}, and {known.first} in this arm's first "
            "boot. A reboot kept another arm's update, or the firmware has changed.",
            fix="Switch the host off and on, and resume the run. If the firmware has changed, "
            "start a new run.",
        )
        return found.changed(problems=(*found.problems, problem))
    if revision in known.offered:
        return found.changed(checked=(*found.checked, f"{_SETTING} {revision}"))
    return found.changed(unchecked=(*found.unchecked, _SETTING)) if known.offered else found
