"""The host's memory that a plan's guests need."""

from collections.abc import Sequence

from twinbench.model.placement import Placement
from twinbench.plan.model import Arm

Needs = dict[int | None, int]
"""Bytes of memory, by the size of the huge pages that they must be in, if any."""

DOM0_MIB = 768
_XEN_MIB = 320  # Xen itself, its paging pools and an HVM domain's device model
_QEMU_MEMORY = 128 << 20  # for each guest, beyond the guest's own


def outer_memory(arms: Sequence[Arm]) -> int:
    """Every Xen arm of a plan gets the same outer machine."""
    largest = max(arm.memory or 0 for arm in arms if arm.virt.startswith("xen"))
    return largest + largest // 50 + ((DOM0_MIB + _XEN_MIB) << 20)


def add_memory(
    arms: Sequence[Arm],
    placement: Placement,
    one_by_one: bool,
    driver: Arm | None = None,
    nested: bool = False,
) -> Needs:
    """Of the machines that are up together. Each copy has a driver."""
    counts = [placement.count_guests(arm) for arm in arms]
    together = max if one_by_one else sum
    sizes: dict[int | None, list[int]] = {None: [0]}
    for arm, guests in zip(arms, counts, strict=True):
        outer = outer_memory(arms) if nested and "xen" in arm.virt else arm.memory or 0
        sizes.setdefault(arm.hugepages, []).append(outer * sum(guests))
    needs = {size: together(each) for size, each in sizes.items()}
    needs[None] += together([sum(guests) for guests in counts]) * _QEMU_MEMORY
    if driver:
        needs[None] += max(x.copies for x in counts) * (_QEMU_MEMORY + (driver.memory or 0))
    return needs
