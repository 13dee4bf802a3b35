"""The appliance as its consoles describe it."""

import socket
from dataclasses import dataclass

from twinbench.appliance.network import read_addresses
from twinbench.appliance.notices import read_notices
from twinbench.appliance.set_up import HOST_KEY
from twinbench.host.appliance import REPORTS, at, is_volatile, scratch_in_use
from twinbench.machines.metal.boot_menu import NAMES, Hypervisor, current_hypervisor
from twinbench.machines.metal.firmware import is_uefi, why_no_reboots
from twinbench.process import run_program


@dataclass(frozen=True)
class ApplianceStatus:
    hostname: str
    hypervisor: Hypervisor
    uefi: bool
    volatile: bool
    addresses: list[str]
    host_key: str
    scratch: str | None
    why_no_reboots: str | None
    notices: list[str]

    def describe(self) -> dict[str, str]:
        firmware = "UEFI" if self.uefi else "BIOS"
        return {
            "Host": f"{self.hostname}, on {NAMES[self.hypervisor]}, booted by {firmware}",
            "Address": ", ".join(self.addresses) or "none; the network is off or has no link",
            "SSH key": self.host_key,
            "Reports": self._describe_reports(),
            "Scratch": self.scratch or "none, so storage workloads are refused",
            "Reboots": self.why_no_reboots or "a plan may reboot this host between its arms",
        }

    def _describe_reports(self) -> str:
        if not self.volatile:
            return "in reports/ on the stick's TWINBENCH partition, as each run ends"
        address = next(iter(self.addresses), "ADDRESS")
        return (
            "IN RAM ONLY, as the medium cannot be written. Fetch them before you power off: "
            f"`scp -r root@{address}:/{REPORTS} .` with a key from user-data or an attached "
            "seed, or `report last` on the serial console."
        )


def read_status() -> ApplianceStatus:
    return ApplianceStatus(
        hostname=socket.gethostname(),
        hypervisor=current_hypervisor(),
        uefi=is_uefi(),
        volatile=is_volatile(),
        addresses=read_addresses(),
        host_key=run_program(["ssh-keygen", "-l", "-f", at(HOST_KEY)]).split()[1],
        scratch=scratch_in_use(),
        why_no_reboots=" ".join(why_no_reboots() or ()) or None,
        notices=read_notices(),
    )
