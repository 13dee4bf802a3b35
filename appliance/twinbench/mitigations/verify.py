"""Verify before measuring: is each arm what it was asked to be, and do the two really differ?"""

from itertools import chain

from twinbench.mitigations.changes import Difference, differences
from twinbench.mitigations.cpu import check_cpu
from twinbench.mitigations.findings import Problem, Side, Verification, gather
from twinbench.mitigations.linux import check_cmdline
from twinbench.mitigations.machine import check_machine
from twinbench.mitigations.observation import Observation
from twinbench.mitigations.pair_linux import compare_switches
from twinbench.mitigations.pair_machine import compare_machines
from twinbench.mitigations.pair_words import Seen, find_idle_difference
from twinbench.mitigations.pair_xen import compare_xen
from twinbench.mitigations.refusals import refuse_before_boot
from twinbench.mitigations.xen import check_xen
from twinbench.plan.model import Arm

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
    control: Arm,
    control_seen: Observation,
    arm: Arm,
    arm_seen: Observation,
    hosts: Seen = (None, None),
) -> tuple[Problem, ...]:
    """Each requested difference that could have shown between the guests, and did not.

    They are judged one by one, so that one with an effect cannot cover for one without.
    """
    sides = Side(control, control_seen), Side(arm, arm_seen)
    if idle := find_idle_difference(control, arm, (control_seen, arm_seen), hosts):
        return tuple(idle)
    return (*compare_machines(*sides), *compare_switches(*sides), *compare_xen(*sides))
