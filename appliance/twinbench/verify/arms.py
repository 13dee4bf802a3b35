"""Verify before measuring: is each arm what it was asked to be, and do the two really differ?"""

from itertools import chain

from twinbench.mitigations.observation import Observation
from twinbench.plan.model import Arm
from twinbench.verify.cpu import check_cpu
from twinbench.verify.hardware import check_hardware
from twinbench.verify.linux import check_cmdline
from twinbench.verify.machine import check_machine
from twinbench.verify.outcomes import ArmSeen, Problem, Verification, gather
from twinbench.verify.pair_idle import find_idle_switches
from twinbench.verify.pair_linux import compare_switches
from twinbench.verify.pair_machine import compare_machines
from twinbench.verify.pair_words import Seen, find_idle_difference
from twinbench.verify.pair_xen import compare_xen
from twinbench.verify.sysctl import check_sysctls, compare_sysctls
from twinbench.verify.xen import check_xen


def verify_arm(arm: Arm, observed: Observation, *, kernel: str | None = None) -> Verification:
    """Check a resolved arm against its guest. `kernel` is the `uname -r` expected, if known."""
    return gather(
        chain(
            check_machine(arm, observed, kernel),
            check_hardware(arm, observed),
            check_sysctls(arm, observed),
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
    sides = ArmSeen(control, control_seen), ArmSeen(arm, arm_seen)
    if unpaid := tuple(find_idle_switches(*sides)):
        return unpaid
    if idle := find_idle_difference(control, arm, (control_seen, arm_seen), hosts):
        return tuple(idle)
    return (
        *compare_machines(*sides),
        *compare_sysctls(*sides),
        *compare_switches(*sides),
        *compare_xen(*sides),
    )
