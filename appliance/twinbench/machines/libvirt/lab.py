"""A run's guests and their links on one libvirt host, none of which outlives the run."""

import contextlib
from collections.abc import Iterator, Mapping
from functools import partial

from twinbench.build.boot_files import find_boot_files
from twinbench.host.appliance import is_appliance
from twinbench.machines.address import is_local
from twinbench.machines.libvirt.connection import connect_patiently
from twinbench.machines.libvirt.context import LabContext
from twinbench.machines.libvirt.fitting import disk_size
from twinbench.machines.libvirt.guest import Guest
from twinbench.machines.libvirt.host_queue import take_host
from twinbench.machines.libvirt.huge_pages import reserved_pages
from twinbench.machines.libvirt.links import Interface, Link, bridge_link, udp_link, uplink_cards
from twinbench.machines.libvirt.nested_xen import NestedXenGuest
from twinbench.machines.libvirt.own_image import OwnImageGuest
from twinbench.machines.libvirt.remote import refuse_lost
from twinbench.machines.libvirt.resources import claim_prefix
from twinbench.machines.libvirt.sweep import sweep, swept_at_exit
from twinbench.machines.libvirt.volumes import Pool, pool_folder
from twinbench.machines.metal.machine import MetalMachine, MetalParts
from twinbench.machines.protocols import Lab, LabRequest, Machine
from twinbench.machines.set_up import DIRECT_SCRATCH, SCRATCH, Allocation, find_boot_timeout
from twinbench.machines.ssh.held import HeldMachine
from twinbench.machines.ssh.sandbox import DriverOnCard
from twinbench.model.host import HostSetup
from twinbench.model.spec import Spec
from twinbench.plan.model import Arm
from twinbench.progress import Update


@contextlib.contextmanager
def open_lab(request: LabRequest, host: HostSetup, driving: HeldMachine | None) -> Iterator[Lab]:
    """`driving` is the driver's own machine, if it has one."""
    spec, arms, driver = request.spec, request.arms, request.spec.measured.driver
    assert spec.built

    def on_sent(sent: int, size: int) -> None:
        request.checkpoint()
        request.progress(Update(f"sending the image to libvirt, {sent * 10 // size * 10}%"))

    request.progress(Update("sending disks to libvirt"))
    files = find_boot_files(spec.built, request.workload_files, request.work)
    with contextlib.ExitStack() as stack:
        prefix = stack.enter_context(claim_prefix(spec.id))
        connection = stack.enter_context(connect_patiently(host.uri, request.checkpoint))
        pool = Pool(connection, pool_folder(host.uri))
        sweep(connection, pool, f"tb-{spec.id}-")  # what a power cut left
        stack.enter_context(swept_at_exit(connection, host.uri, prefix))
        turn = take_host(connection, pool, prefix, request.wait_behind)
        refuse_overtaken = stack.enter_context(turn)

        def check() -> None:
            request.checkpoint()
            refuse_overtaken()
            refuse_lost(connection, host.uri)  # a stream does not end when its connection does

        context = LabContext(connection, pool, host, spec.id, prefix, arms, files, check)
        if is_local(host.uri) and is_appliance():
            stack.enter_context(reserved_pages(connection, host.placement, arms))
        stack.enter_context(context.background)
        context.payload()
        context.image_file("disk.qcow2", on_sent)  # now, or the first round's time would include it
        if driving:
            yield _link_to_machine(context, spec, driving)
            return
        links: dict[str, Link] = {}
        for number, arm in enumerate(arms if driver else ()):
            links[arm.name] = (
                stack.enter_context(bridge_link(connection, f"{prefix}{number}", number))
                if host.link == "bridge"
                else udp_link(number)
            )
        machines = _make_arms(context, spec, {name: (link.arm,) for name, link in links.items()})
        cards = tuple(link.driver for link in links.values())
        guest = None
        if driver:  # a reboot may have left it fewer cores
            cpus = host.placement.driver
            guest = Guest(context, driver.changed(vcpus=len(cpus)), Allocation(None, cpus, cards))
        addresses = {name: (link.arm.address, link.driver.address) for name, link in links.items()}
        yield Lab(machines, guest, addresses, SCRATCH, DIRECT_SCRATCH)


def _link_to_machine(context: LabContext, spec: Spec, driving: HeldMachine) -> Lab:
    assert context.host.uplink
    names = [arm.name for arm in spec.plan.arms]
    cards, address = uplink_cards(context.host.uplink, spec.measured.seed, len(names))
    machines = _make_arms(context, spec, dict(zip(names, zip(cards), strict=True)))
    driver = DriverOnCard(driving, spec, address)
    addresses = {name: (card.address, address) for name, card in zip(names, cards, strict=True)}
    return Lab(machines, driver, addresses, SCRATCH, DIRECT_SCRATCH, driving.count_bits)


def _make_arms(
    context: LabContext, spec: Spec, cards: Mapping[str, tuple[Interface, ...]]
) -> dict[str, Machine]:
    machines = {}
    for arm in context.arms:
        cpus = context.host.placement.cpus_for(arm)
        allocation = Allocation(arm.name, cpus, cards.get(arm.name, ()), disk_size(spec.points))
        machines[arm.name] = make_machine(context, arm, allocation)
    return machines


def make_machine(context: LabContext, arm: Arm, allocation: Allocation[Interface]) -> Machine:
    if arm.virt == "metal":
        parts = MetalParts(
            context.prefix,
            context.files.payload,
            context.pool.folder,
            partial(context.overlay, backing=context.image_file("disk.qcow2")),
            find_boot_timeout(context.host, len(context.arms), Guest.boot_seconds),
            context.checkpoint,
        )
        return MetalMachine(parts, arm, allocation)
    nested = context.host.nested and arm.virt.startswith("xen")
    kind = OwnImageGuest if arm.image else NestedXenGuest if nested else Guest
    return kind(context, arm, allocation)
