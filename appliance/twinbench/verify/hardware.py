"""An arm's threads, huge pages and devices, against what was seen of its guest."""

from collections.abc import Iterator

from twinbench.mitigations.observation import Observation
from twinbench.mitigations.words import split_words
from twinbench.plan.model import Arm
from twinbench.text import plural
from twinbench.verify.machine import format_memory
from twinbench.verify.outcomes import Checked, CheckResult, Problem, Unchecked

_DRIVERS = {"emulated": ("sd", "e1000"), "paravirtual": ("vbd", "vif")}  # of a disk and a card


def check_hardware(arm: Arm, seen: Observation) -> Iterator[CheckResult]:
    if arm.threads and seen.threads and max(arm.threads, seen.threads) > 1:
        yield from _check_threads(arm, seen)
    if arm.hugepages:
        yield _check_huge_pages(arm, seen)
    # Only Xen HVM offers a guest both kinds, so that it could take the wrong one by default.
    if arm.devices == "emulated" or arm.virt == "xen-hvm":
        yield from _check_devices(arm, seen)


def _check_threads(arm: Arm, seen: Observation) -> Iterator[CheckResult]:
    setting = f"threads={arm.threads}"
    if seen.threads == arm.threads:
        yield Checked(setting)
    elif arm.virt.startswith("xen") or (arm.virt == "metal" and arm.threads == 1):
        return  # it sees what Xen lets through, or the siblings that planning has warned of
    elif seen.vcpus < (arm.vcpus or 0):  # its command line took CPUs away, or `vcpus` fails
        yield Unchecked(setting)
    else:
        yield Problem(
            setting=setting,
            reason=f"The guest sees {plural(seen.threads or 1, 'thread')} to a core.",
            fix="Set threads = 1, or choose a `cpu` that can tell of siblings: on AMD, one with "
            "topoext.",
        )


def _check_huge_pages(arm: Arm, seen: Observation) -> CheckResult:
    setting = f"hugepages={format_memory(arm.hugepages or 0)}"
    if seen.huge_bytes >= (arm.memory or 1):
        return Checked(setting)
    return Problem(
        setting=setting,
        reason=f"Its start took only {format_memory(seen.huge_bytes)} of the host's huge pages.",
        fix="Stop whatever else takes or frees huge pages on the host, and resume.",
    )


def _check_devices(arm: Arm, seen: Observation) -> Iterator[CheckResult]:
    emulated, setting = arm.devices == "emulated", f"devices={arm.devices}"
    # An image of the operator's may have its root on a logical volume, which has no driver.
    disk = seen.disk_driver or ("" if arm.image else "unknown")
    found = {"disk": disk, "card": seen.card_driver}
    for (device, driver), wanted in zip(found.items(), _DRIVERS[arm.devices], strict=True):
        if driver and driver != wanted:
            words = {word.name for word in split_words(arm.cmdline)}
            yield Problem(
                setting=setting,
                reason=f"The driver of its {device} is {driver}, and not {wanted}.",
                fix="Remove xen_nopv and xen_emul_unplug from cmdline, and set `devices`."
                if words & {"xen_nopv", "xen_emul_unplug"}
                else "Use a kernel with xen-blkfront and xen-netfront, or ata_piix and e1000.",
            )
            return
    if emulated:
        yield Checked(setting) if disk else Unchecked(setting)
