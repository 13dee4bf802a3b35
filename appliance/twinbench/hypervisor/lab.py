"""A run's guests and their links on one libvirt host, none of which outlives the run."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from twinbench.host.bench import Bench
from twinbench.hypervisor.belongings import claim_prefix
from twinbench.hypervisor.guest import DIRECT_SCRATCH, SCRATCH, Guest, Seat
from twinbench.hypervisor.host_queue import WaitBehind, take_host
from twinbench.hypervisor.links import Link, bridge_link, udp_link
from twinbench.hypervisor.metal import MetalGuest
from twinbench.hypervisor.nested_xen import NestedXenGuest
from twinbench.hypervisor.outage import connect_patiently
from twinbench.hypervisor.own_image import OwnImageGuest
from twinbench.hypervisor.remote import refuse_lost
from twinbench.hypervisor.site import Site, Supplies
from twinbench.hypervisor.sweep import sweep, swept_at_exit
from twinbench.hypervisor.volumes import OnSent, Pool, pool_folder
from twinbench.plan.model import Arm


@dataclass(frozen=True)
class Lab:
    arms: dict[str, Guest]
    driver: Guest | None
    addresses: dict[str, tuple[str, str]]  # arm -> its own and the driver's on their link
    scratch: str = SCRATCH
    direct_scratch: str = DIRECT_SCRATCH


@contextlib.contextmanager
def open_lab(
    run: str,
    bench: Bench,
    arms: tuple[Arm, ...],
    driver: Arm | None,
    disk: int,
    supplies: Supplies,
    checkpoint: Callable[[], None],
    wait_behind: WaitBehind,
    on_sent: OnSent = lambda *_: None,
) -> Iterator[Lab]:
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

        site = Site(connection, pool, bench, run, prefix, arms, supplies, check)
        stack.enter_context(site.background)
        site.payload()
        site.image_file("disk.qcow2", on_sent)  # now, or the first round's time would include it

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
            seat = Seat(f"Arm {arm.name}", bench.placement.arms, cards, disk)
            guests[arm.name] = _kind(bench, arm)(site, arm, seat)
        cards_of_driver = tuple(link.driver for link in links.values())
        seat = Seat("The driver", bench.placement.driver, cards_of_driver)
        yield Lab(
            guests,
            Guest(site, driver, seat) if driver else None,
            {name: (link.arm.address, link.driver.address) for name, link in links.items()},
        )


def _kind(bench: Bench, arm: Arm) -> type[Guest]:
    if arm.virt == "metal":
        return MetalGuest
    if arm.image:
        return OwnImageGuest
    return NestedXenGuest if bench.nested and arm.virt.startswith("xen") else Guest
