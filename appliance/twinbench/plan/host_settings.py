"""What an arm asks of the host beneath it."""

from typing import Self

from twinbench.plan.model import Arm, Frozen, Virt
from twinbench.plan.smt import find_smt_switches, read_xen_smt

# The values of `microcode` that are no path. Without the key, the appliance loads Debian's.
FIRMWARE, DEBIAN = "firmware", "debian"


class HostSettings(Frozen):
    """What the host boots with. A metal arm has no guest, so its own settings are the host's."""

    kernel: str | None
    cmdline: str
    xen_cmdline: str
    microcode: str | None
    on_xen: bool = False  # elsewhere, xen_cmdline is for a Xen inside a guest

    @classmethod
    def of(cls, arm: Arm, on_xen: bool = False) -> Self:
        metal = arm.virt == "metal"
        return cls(
            kernel=arm.host_kernel or (arm.kernel if metal else None),
            cmdline=f"{arm.host_cmdline} {arm.cmdline if metal else ''}".strip(),
            xen_cmdline=arm.xen_cmdline,
            microcode=arm.microcode,
            on_xen=on_xen,
        )

    @property
    def smt_off(self) -> bool:
        """Whether the host may lose its sibling threads. Under Xen, dom0 has no say in that."""
        if self.on_xen:
            return read_xen_smt(self.xen_cmdline) is False
        return bool(find_smt_switches(self.cmdline))


def touches_host(arm: Arm) -> bool:
    return arm.virt == "metal" or bool(arm.host_cmdline or arm.host_kernel or arm.microcode)


def host_as_arm(arm: Arm, on_xen: bool = False) -> Arm:
    """The host's kernel and command line, in the form that arms are checked in."""
    host = HostSettings.of(arm)
    virt: Virt = "xen-pv" if on_xen else "metal"  # dom0 is a PV domain
    return Arm(name=arm.name, virt=virt, cmdline=host.cmdline, kernel=host.kernel)
