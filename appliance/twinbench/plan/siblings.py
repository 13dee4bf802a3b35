"""Whether two arms' CPUs are alike. A busy sibling thread counts as a whole CPU in either."""

from twinbench.plan.host_settings import HostSettings
from twinbench.plan.model import Arm


def lacks_host_threads(arm: Arm, on_xen: bool) -> bool:
    """Elsewhere than on a Xen host, an arm's Xen is nested, and has no say over the host's."""
    return HostSettings.of(arm if on_xen else arm.changed(xen_cmdline="")).smt_off


def guest_threads(arm: Arm) -> int:
    """Those of each core that its own kernel uses."""
    own = HostSettings.of(Arm(name=arm.name, virt="metal", cmdline=arm.cmdline))
    return 1 if own.smt_off else arm.threads or 1


def differ_in_smt(one: Arm, other: Arm, on_xen: bool) -> bool:
    return len({(lacks_host_threads(x, on_xen), guest_threads(x)) for x in (one, other)}) > 1
