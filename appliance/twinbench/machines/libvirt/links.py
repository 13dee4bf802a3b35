"""The link between each arm and the driver. Only one that the operator names leaves the host."""

import contextlib
import secrets
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from xml.etree.ElementTree import Element

import libvirt

from twinbench.errors import HostError
from twinbench.machines.libvirt.connection import explained
from twinbench.machines.libvirt.ovs_bridges import create_bridge, remove_bridge
from twinbench.machines.libvirt.xml import element, to_text
from twinbench.machines.set_up import Card, link_cards
from twinbench.model.platform import NetworkCard
from twinbench.plan.model import Switch

_PORTS = 20000, 20001  # the arm's and the driver's


@dataclass(frozen=True)
class Interface(Card):
    kind: str  # its type
    source: Element
    tap: str | None = None  # on the host, unless libvirt is left to name it
    on_ovs: bool = False


@dataclass(frozen=True)
class Link:
    arm: Interface
    driver: Interface


def udp_link(number: int) -> Link:
    """Frames in datagrams on loopback, which needs no privilege.

    A random one of loopback's 16 million addresses avoids other users, with no probing.
    """
    host = f"127.{1 + secrets.randbelow(254)}.{secrets.randbelow(256)}.{1 + secrets.randbelow(254)}"

    def source(own: int, other: int) -> Element:
        return element("source", element("local", address=host, port=own), address=host, port=other)

    return _link(number, None, "udp", source(*_PORTS), source(*reversed(_PORTS)))


@contextlib.contextmanager
def bridge_link(connection: libvirt.virConnect, name: str, number: int) -> Iterator[Link]:
    """A bridge on which the host has no address, and which forwards nothing."""
    bridge = element("bridge", name=_name_bridge(), stp="off", delay=0)
    with explained("create an isolated bridge"):
        network = connection.networkCreateXML(
            to_text(element("network", element("name", name), bridge))
        )
    try:
        source = element("source", network=name)
        yield _link(number, bridge.attrib["name"], "network", source, source)
    finally:
        with contextlib.suppress(libvirt.libvirtError):  # the sweep reports what is left
            network.destroy()


@contextlib.contextmanager
def switch_link(
    connection: libvirt.virConnect, name: str, number: int, switch: Switch
) -> Iterator[Link]:
    """The two kinds differ in nothing but the switch."""
    on_ovs = switch == "ovs"
    with _ovs_link(name, number) if on_ovs else bridge_link(connection, name, number) as link:
        assert link.arm.bridge
        ends = zip((link.arm, link.driver), name_taps(link.arm.bridge), strict=True)
        yield Link(*(replace(end, tap=tap, on_ovs=on_ovs) for end, tap in ends))


def name_taps(bridge: str) -> tuple[str, str]:
    """The arm's and the driver's, short enough for Xen to add `-emu`.

    After a power cut, Open vSwitch takes any device that has the name of one of its ports. With
    libvirt's own names, such as vnet0, that would be the card of somebody else's guest.
    """
    return f"{bridge[:10]}a", f"{bridge[:10]}d"


@contextlib.contextmanager
def _ovs_link(name: str, number: int) -> Iterator[Link]:
    bridge = _name_bridge()
    try:
        create_bridge(bridge, name)
        source = element("source", bridge=bridge)
        yield _link(number, bridge, "bridge", source, source)
    finally:
        with contextlib.suppress(HostError):  # the sweep reports what is left
            remove_bridge(name)


def _name_bridge() -> str:
    return f"tb{secrets.token_hex(5)}"


def _link(number: int, bridge: str | None, kind: str, arm: Element, driver: Element) -> Link:
    own, other = link_cards(number, bridge)
    return Link(
        Interface(**asdict(own), kind=kind, source=arm),
        Interface(**asdict(other), kind=kind, source=driver),
    )


def uplink_cards(uplink: NetworkCard, seed: int, count: int) -> tuple[list[Interface], str]:
    """For that many arms, with the driver's address. By the seed, runs can share a network."""
    subnet = f"198.{18 + (seed >> 8 & 1)}.{seed & 255}"
    maker = f"52:54:{(seed >> 8 & 0xFFFFFF).to_bytes(3).hex(':')}"
    name = uplink.name
    way: tuple[str | None, str | None, str, Element] = (
        (name, None, "bridge", element("source", bridge=name))
        if uplink.bridge
        else (None, name, "direct", element("source", dev=name, mode="bridge"))
    )
    cards = [Interface(f"{maker}:{n:02x}", f"{subnet}.{n}", *way) for n in range(2, count + 2)]
    return cards, f"{subnet}.1"
