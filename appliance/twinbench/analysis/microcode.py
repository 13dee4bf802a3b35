"""Which microcode each arm really ran. An update that never loaded must not read as a free one."""

from collections.abc import Iterator, Mapping

from twinbench.model.records import Boot
from twinbench.model.spec import Label, Spec
from twinbench.plan.host_settings import DEBIAN
from twinbench.text import list_words

_VIRTUAL = "This host is a virtual machine, which cannot load microcode."
_NONE_NEWER = (
    "A CPU takes only a newer revision than its firmware has loaded. If the firmware's is older, "
    "a reboot kept the update: switch the host off and on."
)
_REJECTED = (
    "The loader or the CPU turned it down, and the kernel's or Xen's log may say why. On AMD, "
    "they load only patches whose digest they know, and the newest patches need newer firmware."
)


def list_revisions(spec: Spec, boots: Mapping[str, Boot]) -> dict[str, str]:
    """Of the arms that have booted, in a run that sets `microcode`."""
    if not any(arm.microcode for arm in spec.plan.arms):
        return {}
    booted = (arm.name for arm in spec.plan.arms if arm.name in boots)
    return {name: boots[name].host_facts.microcode or "unknown" for name in booted}


def find_microcode_labels(spec: Spec, boots: Mapping[str, Boot]) -> tuple[Label, ...]:
    revisions = list_revisions(spec, boots)
    unloaded = dict(_find_unloaded(spec, boots, revisions))
    unchanged = [
        f"'{pair.control}' and '{pair.arm}' both ran {revisions[pair.arm]}"
        for pair in spec.plan.comparisons
        if spec.plan.arm(pair.control).microcode != spec.plan.arm(pair.arm).microcode
        and pair.arm in revisions
        and revisions[pair.arm] == revisions.get(pair.control)
    ]
    if not (unchanged or unloaded):
        return ()
    sentences = [f"The revision did not change: {'; '.join(unchanged)}."] * bool(unchanged)
    sentences += [*unloaded, "So the figures do not show what that update costs."]
    host = spec.measured.host
    machines = [host.machine_for(arm) for arm in spec.plan.arms if arm.microcode]
    virtual = host.host_is_guest or any(boot.host_facts.virtualized for boot in boots.values())
    if host.machines:
        virtual = any(machine and machine.platform.hypervisor for machine in machines)
    causes = [_VIRTUAL] if virtual else dict.fromkeys(unloaded.values()) or [_NONE_NEWER]
    return (Label("microcode", " ".join([*sentences, *causes])),)


def _find_unloaded(
    spec: Spec, boots: Mapping[str, Boot], revisions: Mapping[str, str]
) -> Iterator[tuple[str, str]]:
    """A sentence for each such arm, and the likely cause."""
    for name, revision in revisions.items():
        boot = boots[name]
        if not (offered := boot.microcode.offered) or revision in offered:
            continue
        is_newer = int(offered[-1], 16) > int(boot.host_facts.microcode or "0", 16)
        if is_newer or spec.plan.arm(name).microcode != DEBIAN:  # which may well have none newer
            sentence = f"Arm '{name}' did not load {list_words(offered)}, and ran {revision}."
            yield sentence, _REJECTED if is_newer else _NONE_NEWER
