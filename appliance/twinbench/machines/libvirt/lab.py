"""A run's guests and their links on one libvirt host, none of which outlives the run."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from twinbench.machines.libvirt.context import BootFiles, LabContext
from twinbench.machines.libvirt.guest import DIRECT_SCRATCH, SCRATCH, Allocation, Guest
from twinbench.machines.libvirt.host_queue import WaitBehind, take_host
from twinbench.machines.libvirt.links import Link, bridge_link, udp_link
from twinbench.machines.libvirt.nested_xen import NestedXenGuest
from twinbench.machines.libvirt.outage import connect_patiently
from twinbench.machines.libvirt.own_image import OwnImageGuest
from twinbench.machines.libvirt.remote import refuse_lost
from twinbench.machines.libvirt.resources import claim_prefix
from twinbench.machines.libvirt.sweep import sweep, swept_at_exit
from twinbench.machines.libvirt.volumes import OnSent, Pool, pool_folder
from twinbench.machines.metal.machine import MetalGuest
from twinbench.model.host import HostSetup
from twinbench.plan.model import Arm


@dataclass(frozen=True)
class _Lab:
    arms: dict[str, Guest]
    driver: Guest | None
    addresses: dict[str, tuple[str, str]]  # arm -> its own and the driver's on their link
    scratch: str = SCRATCH
    direct_scratch: str = DIRECT_SCRATCH


@contextlib.contextmanager
def open_lab(
    run: str,
    bench: HostSetup,
    arms: tuple[Arm, ...],
    driver: Arm | None,
    disk: int,
    files: BootFiles,
    checkpoint: Callable[[], None],
    wait_behind: WaitBehind,
    on_sent: OnSent = lambda *_: None,
) -> Iterator[_Lab]:
    """`disk` is the size of each arm's disk for storage trials, or 0."""
    with contextlib.ExitStack() as stack:
        prefix = stack.enter_context(claim_prefix(run))
        connection = stack.enter_context(connect_patiently(bench.uri, checkpoint))
        pool = Pool(connection, pool_folder(bench.uri))
        sweep(connection, pool, f"tb-{run}-")  # what a power cut left
        stack.enter_context(swept_at_exit(connection, bench.uri, prefix))
        refuse_overtaken = stack.enter_context(take_host(connection, pool, prefix, wait_behind))

        def check() -> None:
            checkpoint()
            refuse_overtaken()
            refuse_lost(connection, bench.uri)  # a stream does not end when its connection does

        context = LabContext(connection, pool, bench, run, prefix, arms, files, check)
        stack.enter_context(context.background)
        context.payload()
        context.image_file("disk.qcow2", on_sent)  # now, or the first round's time would include it

        links: dict[str, Link] = {}
        for number, arm in enumerate(arms if driver else ()):
            links[arm.name] = (
                stack.enter_context(bridge_link(connection, f"{prefix}{number}", number))
                if bench.link == "bridge"
                else udp_link(number)
            )
        guests = {}
        for arm in arms:
            cards = (links[arm.name].arm,) if links else ()
            allocation = Allocation(f"Arm {arm.name}", bench.placement.arms, cards, disk)
            guests[arm.name] = _kind(bench, arm)(context, arm, allocation)
        cards_of_driver = tuple(link.driver for link in links.values())
        allocation = Allocation("The driver", bench.placement.driver, cards_of_driver)
        yield _Lab(
            guests,
            Guest(context, driver, allocation) if driver else None,
            {name: (link.arm.address, link.driver.address) for name, link in links.items()},
        )


def _kind(bench: HostSetup, arm: Arm) -> type[Guest]:
    if arm.virt == "metal":
        return MetalGuest
    if arm.image:
        return OwnImageGuest
    return NestedXenGuest if bench.nested and arm.virt.startswith("xen") else Guest
