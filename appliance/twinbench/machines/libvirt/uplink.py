"""The bridge or card by which guests reach a driver on another machine."""

from pathlib import Path

from twinbench.errors import RefusedError
from twinbench.machines.address import is_system
from twinbench.model.host import Survey
from twinbench.model.platform import NetworkCard
from twinbench.remote.cards import describe_card
from twinbench.text import suggest


def examine_uplink(named: NetworkCard) -> NetworkCard:
    """On this machine. Of another, libvirt says what is wrong as the first guest starts."""
    name = named.name
    if not (found := describe_card(name)):
        names = sorted(x.name for x in Path("/sys/class/net").glob("*") if x.name != "lo")
        raise RefusedError(f"This host has no bridge or card {name}.", suggest(name, names))
    card = NetworkCard.model_validate(found)
    if card.bridge != named.bridge:
        kind = "bridge" if card.bridge else "card"
        raise RefusedError(f"{name} is a {kind}.", f"Write --link {kind}:{name}.")
    if not card.up:
        raise RefusedError(f"{name} is down.", f"Bring it up: sudo ip link set {name} up")
    return card


def refuse_uplink(host: Survey, nested: bool) -> None:
    if not host.uplink:
        raise RefusedError(
            "Guests reach a driver on another machine only by a link that you name.",
            "Add --link bridge:NAME or --link card:NAME, on the same Ethernet as the driver.",
        )
    if not is_system(host.uri):
        hint = "Join the libvirt group, and run on qemu:///system."
        raise RefusedError("Guests of qemu:///session cannot join the host's network.", hint)
    if (host.xen or nested) and not host.uplink.bridge:
        hint = "Put the card in a bridge, and name that: --link bridge:NAME."
        raise RefusedError("Xen's guests cannot share a card directly.", hint)
