"""A driver with a machine of its own, and the cards at the two ends of its link."""

from collections.abc import Sequence
from ipaddress import IPv4Interface

from twinbench.errors import RefusedError
from twinbench.host.placement import place_on_all
from twinbench.machines.address import read_query
from twinbench.model.host import MachineSetup, Survey
from twinbench.model.placement import Placement
from twinbench.model.platform import NetworkCard
from twinbench.plan.model import Arm
from twinbench.plan.ssh_address import name_machine
from twinbench.text import suggest


def set_up(machine: Survey, placement: Placement, card: NetworkCard | None) -> MachineSetup:
    assert machine.platform
    return MachineSetup(
        uri=machine.uri,
        facts=machine.facts,
        platform=machine.platform,
        placement=placement,
        card=card,
    )


def fit_driver(
    machine: Survey, card: NetworkCard, hosts: Sequence[Survey]
) -> tuple[Arm, MachineSetup]:
    """It has all of its machine, as that is booted."""
    if any(host.facts.boot_id == machine.facts.boot_id for host in hosts):
        raise RefusedError(
            f"The driver, {name_machine(machine.uri)}, is a machine that arms run on.",
            "Name another, or leave --driver out.",
        )
    driver = Arm(name="driver", virt="machine", vcpus=machine.facts.cpus)
    whole = place_on_all(machine)
    return driver, set_up(machine, whole.changed(arms=(), driver=whole.arms), card)


def choose_card(machine: Survey, peers: Sequence[NetworkCard] = ()) -> NetworkCard:
    """The one named; or the fastest on a network of the `peers`; or the one that SSH came by."""
    assert machine.platform
    cards, name = machine.platform.cards, name_machine(machine.uri)
    if named := read_query(machine.uri).get("card"):
        found = next((card for card in cards if card.name == named), None)
        if found is None:
            raise RefusedError(
                f"{name} has no card {named}.", suggest(named, (x.name for x in cards))
            )
    else:
        theirs = [IPv4Interface(peer.address) for peer in peers if peer.address]
        near = [card for card in cards if card.address and _is_near(card.address, theirs)]
        found = max(near or cards[:1], key=lambda card: card.speed or 0, default=None)
    if found is None or not found.up or (peers and not found.address):
        problem = (
            f"{name} has no card{f' {named}' if named else ''} that is up with an IPv4 address."
        )
        raise RefusedError(problem, "Set one up, and name it: ssh://HOST?card=NAME.")
    return found


def list_ends(machine: Survey) -> Sequence[NetworkCard]:
    """The cards that the link may end in."""
    assert machine.platform
    return [choose_card(machine)] if "card" in read_query(machine.uri) else machine.platform.cards


def _is_near(address: str, theirs: Sequence[IPv4Interface]) -> bool:
    """One that both have belongs to a network inside each, such as Docker's."""
    own = IPv4Interface(address)
    return own not in theirs and any(own.network == other.network for other in theirs)
