"""Proof, from this host, that a guest's card is on the switch that its arm asked for."""

from pathlib import Path

from twinbench.errors import HostError
from twinbench.host.kernel_files import read_text
from twinbench.machines.libvirt import ovs, ovs_bridges
from twinbench.machines.libvirt.links import Interface, name_taps

DEVICES = Path("/sys/class/net")
_UP = 1  # IFF_UP
_XEN_EMULATED = "-emu"  # ends the name of a second tap, which an emulated card uses
_HINT = "Have this host's network manager leave devices named tb* alone, and resume the run."


def check_switch(card: Interface, emulated_by_xen: bool) -> None:
    assert card.tap and card.bridge
    tap = card.tap + _XEN_EMULATED * emulated_by_xen
    find_flaw = _find_ovs_flaw if card.on_ovs else _find_bridge_flaw
    if flaw := find_flaw(card.bridge, tap):
        raise HostError(f"A guest's link is not as its `switch` asks: {flaw}.", _HINT)


def _find_bridge_flaw(bridge: str, tap: str) -> str | None:
    joined = (DEVICES / bridge / "brif" / tap).exists()
    return None if joined else f"{tap} is no port of the Linux bridge {bridge}"


def _find_ovs_flaw(bridge: str, tap: str) -> str | None:
    if not ovs.is_switching():  # the database would still say what was once true
        return "ovs-vswitchd has stopped"
    ports = ovs_bridges.list_ports(bridge)
    if not (tap in ports and tap in ovs_bridges.list_attached() and (DEVICES / tap).exists()):
        return f"{tap} is no port of the Open vSwitch bridge {bridge}"
    if others := [x for x in ports if x.removesuffix(_XEN_EMULATED) not in name_taps(bridge)]:
        return f"the bridge {bridge} also leads to {', '.join(others)}"
    if int(read_text(DEVICES / bridge / "flags") or "0", 16) & _UP:
        return f"the host's own port on {bridge} is up, so guests could reach the host"
    return None
