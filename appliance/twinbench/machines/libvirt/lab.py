"""A run's guests and their links on one libvirt host, none of which outlives the run."""

import contextlib
from collections.abc import Iterator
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
from twinbench.machines.libvirt.links import Interface, Link, bridge_link, udp_link
from twinbench.machines.libvirt.nested_xen import NestedXenGuest
from twinbench.machines.libvirt.own_image import OwnImageGuest
from twinbench.machines.libvirt.remote import refuse_lost
from twinbench.machines.libvirt.resources import claim_prefix
from twinbench.machines.libvirt.sweep import sweep, swept_at_exit
from twinbench.machines.libvirt.volumes import Pool, pool_folder
from twinbench.machines.metal.machine import MetalMachine, MetalParts
from twinbench.machines.protocols import Lab, LabRequest, Machine
from twinbench.machines.set_up import DIRECT_SCRATCH, SCRATCH, Allocation, find_boot_timeout
from twinbench.model.host import HostSetup
from twinbench.plan.model import Arm
from twinbench.progress import Update


@contextlib.contextmanager
def open_lab(request: LabRequest, host: HostSetup) -> Iterator[Lab]:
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
        links: dict[str, Link] = {}
        for number, arm in enumerate(arms if driver else ()):
            links[arm.name] = (
                stack.enter_context(bridge_link(connection, f"{prefix}{number}", number))
                if host.link == "bridge"
                else udp_link(number)
            )
        machines = {}
        for arm in arms:
            cards: tuple[Interface, ...] = (links[arm.name].arm,) if links else ()
            cpus = host.placement.cpus_for(arm)
            allocation = Allocation(arm.name, cpus, cards, disk_size(spec.points))
            machines[arm.name] = make_machine(context, arm, allocation)
        cards = tuple(link.driver for link in links.values())
        driving = None
        if driver:  # a reboot may have left it fewer cores
            cpus = host.placement.driver
            driving = Guest(context, driver.changed(vcpus=len(cpus)), Allocation(None, cpus, cards))
        addresses = {name: (link.arm.address, link.driver.address) for name, link in links.items()}
        yield Lab(machines, driving, addresses, SCRATCH, DIRECT_SCRATCH)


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
