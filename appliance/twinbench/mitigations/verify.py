"""Verify before measuring: is each arm what it was asked to be, and do the two really differ?"""

from itertools import chain

from twinbench.mitigations.changes import Difference, differences
from twinbench.mitigations.cpu import check_cpu
from twinbench.mitigations.findings import Problem, Side, Verification, against, gather
from twinbench.mitigations.linux import check_cmdline
from twinbench.mitigations.machine import check_machine
from twinbench.mitigations.observation import Observation
from twinbench.mitigations.pair_linux import compare_switches, departures
from twinbench.mitigations.pair_machine import compare_machines
from twinbench.mitigations.pair_xen import compare_xen
from twinbench.mitigations.refusals import refuse_before_boot
from twinbench.mitigations.switches import NAMES
from twinbench.mitigations.words import split_words
from twinbench.mitigations.xen import check_xen
from twinbench.mitigations.xen_options import OPTIONS, option_name, read_options
from twinbench.plan.model import NOT_SETTINGS, Arm

__all__ = [
    "Difference",
    "Problem",
    "Verification",
    "differences",
    "refuse_before_boot",
    "verify_arm",
    "verify_pair",
]


def verify_arm(arm: Arm, observed: Observation, *, kernel: str | None = None) -> Verification:
    """Check a resolved arm against its guest. `kernel` is the `uname -r` expected, if known."""
    return gather(
        chain(
            check_machine(arm, observed, kernel),
            check_cpu(arm, observed),
            check_cmdline(arm, observed),
            check_xen(arm, observed),
        )
    )


def verify_pair(
    control: Arm, control_seen: Observation, arm: Arm, arm_seen: Observation
) -> tuple[Problem, ...]:
    """Each requested difference that could have shown between the guests, and did not.

    They are judged one by one, so that one with an effect cannot cover for one without.
    """
    sides = Side(control, control_seen), Side(arm, arm_seen)
    problems = (*compare_machines(*sides), *compare_switches(*sides), *compare_xen(*sides))
    reworded = _wording(control) != _wording(arm) and _meaning(control) == _meaning(arm)
    if reworded and not differences(control_seen, arm_seen):
        problem = Problem(
            setting=against(" ".join(_wording(control)), " ".join(_wording(arm))),
            reason="These are two ways to write the same thing, and the guests do not differ.",
            fix="Make them differ or, to measure noise, write both arms identically.",
        )
        return (problem,)
    return problems


def _wording(arm: Arm) -> list[str]:
    return sorted({word.bare for word in split_words(f"{arm.cmdline} {arm.xen_cmdline}")})


def _meaning(arm: Arm) -> tuple[object, ...]:
    """All that an arm asks for, whichever way its known switches are spelt."""
    return (
        arm.model_dump(exclude={*NOT_SETTINGS, "cmdline", "xen_cmdline"}),
        departures(arm.cmdline),
        [word for word in split_words(arm.cmdline) if word.name not in NAMES],
        read_options(arm.xen_cmdline),
        [word for word in split_words(arm.xen_cmdline) if option_name(word) not in OPTIONS],
    )
