"""A run's guests and their links on one libvirt host, none of which outlives the run."""

import contextlib
import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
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
from twinbench.machines.libvirt.links import (
    Interface,
    Link,
    bridge_link,
    switch_link,
    udp_link,
    uplink_cards,
)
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
from twinbench.plan.copies import has_company
from twinbench.plan.model import Arm
from twinbench.progress import Update


@contextlib.contextmanager
def open_lab(request: LabRequest, host: HostSetup, driving: HeldMachine | None) -> Iterator[Lab]:
    """`driving` is the driver's own machine, if it has one."""
    spec, arms = request.spec, request.arms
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
            stack.enter_context(reserved_pages(connection, host, arms))
        stack.enter_context(context.background)
        context.payload()
        for disk in files.image.beneath:  # now, or the first round's time would include these
            pool.upload(disk, disk.name, on_sent, shared=True)
        context.image_file("disk.qcow2", on_sent)
        context.container_disks(on_sent)
        most = host.placement.most_copies(arms)
        first, *further = (
            _link_to_machine(context, spec, driving, copy, most)
            if driving
            else _link_to_guest(context, spec, stack, copy, most)
            for copy in range(most)
        )
        yield first._replace(further=further, neighbours=_make_neighbours(context, spec))


def _link_to_guest(
    context: LabContext, spec: Spec, stack: contextlib.ExitStack, copy: int, copies: int
) -> Lab:
    """One copy of each arm. Its links are apart from other copies', and reuse their addresses."""
    host, driver = context.host, spec.measured.driver
    links: dict[str, Link] = {}
    for number, arm in enumerate(context.arms if driver else ()):
        if copy >= host.placement.count_guests(arm).copies:
            continue
        name = f"{context.prefix}{number}.{copy}"
        if any(each.switch for each in spec.plan.arms):
            link = switch_link(context.connection, name, number, arm.switch or "bridge")
            links[arm.name] = stack.enter_context(link)
        elif host.link == "bridge":
            links[arm.name] = stack.enter_context(bridge_link(context.connection, name, number))
        else:
            links[arm.name] = udp_link(number)
    machines = _make_arms(context, spec, copy, {name: (x.arm,) for name, x in links.items()})
    guest = None
    if driver:  # a reboot may have left it fewer cores
        cpus, cards = (
            host.placement.driver_cpus(copy, copies),
            tuple(x.driver for x in links.values()),
        )
        if host.placement.own_helpers:
            placement = host.placement.changed(emulator=cpus)
            context = replace(context, host=host.changed(placement=placement))
        guest = Guest(context, driver.changed(vcpus=len(cpus)), Allocation(None, cpus, cards))
    addresses = {name: (link.arm.address, link.driver.address) for name, link in links.items()}
    return Lab(machines, guest, addresses, SCRATCH, DIRECT_SCRATCH)


def _link_to_machine(
    context: LabContext, spec: Spec, driving: HeldMachine, copy: int, copies: int
) -> Lab:
    assert context.host.uplink
    names = [arm.name for arm in spec.plan.arms]
    seed = spec.measured.seed + 257 * copy  # another subnet, and other MAC addresses
    cards, address = uplink_cards(context.host.uplink, seed, len(names))
    machines = _make_arms(context, spec, copy, dict(zip(names, zip(cards), strict=True)))
    driver = DriverOnCard(driving, spec, address, copy, copies)
    addresses = {name: (card.address, address) for name, card in zip(names, cards, strict=True)}
    return Lab(machines, driver, addresses, SCRATCH, DIRECT_SCRATCH, driving.count_bits)


def _make_arms(
    context: LabContext, spec: Spec, copy: int, cards: Mapping[str, tuple[Interface, ...]]
) -> dict[str, Machine]:
    disk = disk_size(spec.points)
    return {
        arm.name: _make_guest(context, arm, copy, cards.get(arm.name, ()), disk)
        for arm in context.arms
        if copy < context.host.placement.count_guests(arm).copies
    }


def _make_neighbours(context: LabContext, spec: Spec) -> dict[str, list[Machine]]:
    found = {}
    for arm in (arm for arm in context.arms if arm.name in spec.neighbours):
        guests = context.host.placement.count_guests(arm)
        disk, unlinked = disk_size([spec.neighbours[arm.name]]), arm.changed(hash_key=None)
        numbers = range(guests.copies, sum(guests))
        found[arm.name] = [_make_guest(context, unlinked, at, (), disk) for at in numbers]
    return found


def _make_guest(
    context: LabContext, arm: Arm, number: int, cards: tuple[Interface, ...], disk: int
) -> Machine:
    placement = context.host.placement
    if any(map(has_company, context.arms)) or placement.own_helpers:
        vcpus = sum(placement.count_guests(arm)) * (arm.vcpus or 1)
        own = context.host.changed(placement=placement.of_guest(arm, number))
        context = replace(context, host=own, crowding=math.ceil(vcpus / len(set(placement.arms))))
    allocation = Allocation(arm.name, placement.cpus_for(arm, number), cards, disk)
    return make_machine(context, arm, allocation)


def make_machine(context: LabContext, arm: Arm, allocation: Allocation[Interface]) -> Machine:
    if arm.virt == "metal":
        parts = MetalParts(
            context.prefix,
            context.files.payload,
            context.files.containers,
            context.pool.folder,
            partial(context.overlay, backing=context.image_file("disk.qcow2")),
            find_boot_timeout(context.host, len(context.arms), Guest.boot_seconds),
            context.checkpoint,
        )
        return MetalMachine(parts, arm, allocation)
    nested = context.host.nested and arm.virt.startswith("xen")
    kind = OwnImageGuest if arm.image else NestedXenGuest if nested else Guest
    return kind(context, arm, allocation)
