"""An arm's host settings, checked in the host's own kernel as a guest's are in the guest."""

from itertools import chain

from twinbench.mitigations.observation import Observation
from twinbench.plan.host_settings import host_as_arm
from twinbench.plan.model import Arm
from twinbench.verify.linux import check_cmdline
from twinbench.verify.machine import check_kernel
from twinbench.verify.outcomes import ArmSeen, Problem, Verification, gather
from twinbench.verify.pair_idle import find_idle_switches
from twinbench.verify.pair_linux import compare_switches


def verify_host(
    arm: Arm, seen: Observation, guest: Verification, *, kernel: str | None, usual_cpus: int
) -> Verification:
    """Adds to what was found in the guest. `kernel` is the release asked for, if any."""
    asked = _side(arm, seen).asked
    # With a number of CPUs to fall short of, the loss of SMT is checked by its effect.
    asked = asked.changed(virt="auto", vcpus=usual_cpus)
    host = gather(chain([check_kernel(kernel, seen)] if kernel else [], check_cmdline(asked, seen)))
    if arm.virt == "metal":  # the same kernel has been asked already
        host = Verification(
            checked=tuple(each for each in host.checked if each not in guest.checked),
            unchecked=tuple(each for each in host.unchecked if each not in guest.unchecked),
            forced=tuple(each for each in host.forced if each not in guest.forced),
            caveats=tuple(each for each in host.caveats if each not in guest.caveats),
            problems=host.problems,
        )
    return Verification(
        checked=(*guest.checked, *(f"host {each}" for each in host.checked)),
        unchecked=(*guest.unchecked, *(f"host {each}" for each in host.unchecked)),
        forced=(*guest.forced, *(f"On the host: {each}" for each in host.forced)),
        caveats=(*guest.caveats, *(f"the host's {each}" for each in host.caveats)),
        problems=(*guest.problems, *map(_of_host, host.problems)),
    )


def verify_host_pair(
    control: Arm, control_seen: Observation, arm: Arm, arm_seen: Observation
) -> list[Problem]:
    sides = _side(control, control_seen), _side(arm, arm_seen)
    idle = list(find_idle_switches(*sides, hosts=not control.virt == arm.virt == "metal"))
    return list(map(_of_host, idle or compare_switches(*sides)))


def _side(arm: Arm, seen: Observation) -> ArmSeen:
    return ArmSeen(host_as_arm(arm, on_xen=seen.virt == "xen-pv"), seen)


def _of_host(problem: Problem) -> Problem:
    return problem.changed(setting=f"host {problem.setting}")
