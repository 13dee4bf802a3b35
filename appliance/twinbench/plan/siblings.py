"""Whether two arms' CPUs are alike. A busy sibling thread counts as a whole CPU in either."""

import re

from twinbench.plan.host_settings import HostSettings
from twinbench.plan.model import Arm
from twinbench.plan.smt import find_smt_switches


def lacks_host_threads(arm: Arm, on_xen: bool) -> bool:
    return HostSettings.of(arm, on_xen).smt_off


def guest_threads(arm: Arm) -> int:
    """Those of each core that its own kernel uses."""
    # Siblings have neighbouring numbers, so a guest has none only if it keeps to a single CPU.
    single = re.search(r"(^|\s)(nosmp|maxcpus=[01]|(nr|possible)_cpus=1)(\s|$)", arm.cmdline)
    return 1 if single or find_smt_switches(arm.cmdline) else arm.threads or 1


def differ_in_smt(one: Arm, other: Arm, on_xen: bool) -> bool:
    return len({(lacks_host_threads(x, on_xen), guest_threads(x)) for x in (one, other)}) > 1
