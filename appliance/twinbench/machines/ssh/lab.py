"""A run's sandboxes on the machines that it holds, and the links between them."""

from collections.abc import Mapping
from ipaddress import IPv4Address

from pydantic import BaseModel

from twinbench.errors import SshError
from twinbench.machines.protocols import Lab, LabRequest
from twinbench.machines.set_up import DIRECT_SCRATCH, SCRATCH, link_cards
from twinbench.machines.ssh.held import HeldMachine
from twinbench.machines.ssh.refusals import uses_own_software
from twinbench.machines.ssh.sandbox import DriverBeside, Sandbox, Share
from twinbench.remote.system import THIS_BOOT

# machine-own-init mounts each sandbox's own folders there.
_OWN_FOLDERS = f"/{THIS_BOOT}/own/scratch", f"/{THIS_BOOT}/own/direct"


class _Door(BaseModel):
    address: IPv4Address
    port: int


class _Reached(BaseModel):
    reached: bool


def make_lab(request: LabRequest, held: Mapping[str, HeldMachine]) -> Lab:
    spec, host, driver = request.spec, request.spec.measured.host, request.spec.measured.driver
    for machine in held.values():
        machine.about = machine.name
        machine.reconnect()
    own, arms = uses_own_software(spec.points), {}
    for number, arm in enumerate(request.arms):
        setup = host.machine_for(arm)
        assert setup
        cpus = () if arm.vcpus == setup.facts.cpus else setup.placement.arms[: arm.vcpus]
        together = sum(host.machine_for(other) == setup for other in request.arms)
        share = Share(
            f"arm-{number}", cpus, bool(host.driver), together > 1, together + bool(driver)
        )
        arms[arm.name] = Sandbox(held[setup.uri], arm, arm.name, share)
    lab = Lab(arms, None, {}, *(_OWN_FOLDERS if own else (SCRATCH, DIRECT_SCRATCH)))
    if driver and host.driver:
        driving = held[host.driver.uri]
        addresses = {
            name: (_reach(arm.held, driving), _reach(driving, arm.held))
            for name, arm in arms.items()
        }
        sandbox = Sandbox(driving, driver, None, Share("driver", (), on_network=True))
        return lab._replace(driver=sandbox, addresses=addresses, count_bits=driving.count_bits)
    if driver:
        linked = {} if own else arms  # a machine's own software meets on its loopback
        cards = dict(zip(linked, map(link_cards, range(len(linked))), strict=True))
        return lab._replace(
            driver=DriverBeside(held[host.uri], driver, list(linked.values())),
            addresses={name: (a.address, b.address) for name, (a, b) in cards.items()},
        )
    return lab


def _reach(machine: HeldMachine, other: HeldMachine) -> str:
    """The address of `machine` on their link, once `other` has been seen to reach it."""
    assert machine.setup.card
    door = machine.control.ask("open_door", _Door, card=machine.setup.card.name)
    other.control.do("knock", address=str(door.address), port=door.port)
    if not machine.control.ask("close_door", _Reached).reached:
        raise SshError(
            f"{other.name} cannot reach {machine.name} on its card {machine.setup.card.name}.",
            "Allow all traffic between the two in their firewalls and security groups, or name "
            "the cards: ssh://HOST?card=NAME.",
            may_pass=False,
        )
    return str(door.address)
