"""What `doctor` finds on a machine that is reached by SSH."""

from collections.abc import Iterator

from twinbench.model.check import Check, grade
from twinbench.model.host import Survey
from twinbench.plan.units import format_size
from twinbench.text import plural

_ROOM = 4 << 30  # for the largest image and what its workloads write
_ROOM_IN_BOOT = 150 << 20  # for a kernel and its initrd
_ELSEWHERE = "Free some, or name another disk's folder: ssh://HOST?folder=/PATH."


def examine_machine(host: Survey) -> Iterator[Check]:
    platform, facts = host.platform, host.facts
    assert platform
    yield Check("ok", "ssh", f"{host.hostname}: {platform.system}, Linux {facts.kernel}")
    state = ", ".join(filter(None, (platform.hypervisor or "bare metal", platform.product)))
    advice = "EMULATION: numbers describe the emulator, not any hardware."
    yield grade("machine", not host.why_no_kvm, state, advice)
    state = (
        f"{plural(facts.cpus or 0, 'CPU')} on {plural(len(host.cores), 'core')}: {host.cpu_model}"
    )
    yield grade("cpus", len(host.cores) > 1, state, "Server workloads need --driver ssh://HOST.")
    yield Check("ok", "memory", f"{format_size(host.free_memory)} available")
    state = f"{format_size(platform.free_disk)} free for {platform.folder}"
    yield grade("disk", platform.free_disk >= _ROOM, state, _ELSEWHERE)
    if host.why_no_reboots:
        cause, advice = host.why_no_reboots
        yield Check("warning", "reboots", f"no arm can have its own boot: {cause}", advice)
    else:
        yield Check("ok", "reboots", f"{platform.boot_loader} can boot an arm once")
        state = f"{format_size(platform.free_boot)} free where kernels go"
        advice = "Arms with a `kernel` need more. Remove an old kernel there."
        yield grade("/boot", platform.free_boot >= _ROOM_IN_BOOT, state, advice)
    if platform.secure_boot:
        advice = "Arms with a `kernel` need it off. `cmdline` works with it."
        yield Check("warning", "secure boot", "Secure Boot is on", advice)
    for card in (card for card in platform.cards if card.up):
        speed = f"{card.speed:,} Mbit/s" if card.speed else "speed unknown"
        yield Check("ok", "card", f"{card.name}: {card.address or 'no address'}, {speed}")
    yield from host.noise
