"""Where a KVM guest mitigates unlike its host, for want of a CPU feature or of sibling threads."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from twinbench.mitigations.features import FEATURES, Feature, shows
from twinbench.mitigations.observation import Observation
from twinbench.mitigations.words import kernel_words
from twinbench.model.host import HostFacts
from twinbench.plan.model import Arm
from twinbench.verify.causes import kernel_series
from twinbench.verify.siblings import skips_srso

# Masking one of these takes other features with it, or their use.
_BASIC = {"arch-capabilities", "spec-ctrl", "ibrs", "ibpb", "md-clear", "tsa-l1-no"}
_GIVE_SIBLINGS = "Set `threads = 2`, with an even number of `vcpus`."


class Unlikeness(NamedTuple):
    """Two sentences."""

    cause: str
    fix: str


def find_unlike(
    arm: Arm, seen: Observation, host: HostFacts, qemu_version: str, *, chose_threads: bool = False
) -> list[Unlikeness]:
    """Only known pairs of lines count: most that differ do so in any guest, or by kernels' age."""
    if arm.virt != "kvm":
        return []
    found = [
        _explain(feature, qemu_version)
        for feature in _features_of(host)
        if shows(seen.vulnerabilities, feature.guest) and not _is_own_doing(feature, arm, seen)
    ]
    if (arm.threads or 1) == 1 and not chose_threads and host.smt:
        found += _for_want_of_siblings(seen, host)
    return found


def forecast_unlike(facts: HostFacts, qemu_version: str) -> list[str]:
    """What is certain of a default KVM guest. What the host's KVM withholds shows only in a run."""
    qemu = _read_version(qemu_version)
    hidden = [each for each in _features_of(facts) if qemu and qemu < each.passed_since]
    return [" ".join(_explain(feature, qemu_version)) for feature in hidden]


def _features_of(host: HostFacts) -> Iterator[Feature]:
    """Those that its listing proves."""
    zen = "clzero" in (host.cpu_flags or ()) or re.search("EPYC|Ryzen", host.cpu_model or "")
    for feature in FEATURES:
        possible = (zen or not feature.zen_only) and not _has(
            host.cmdline or "", feature.host_words
        )
        if possible and shows(host.vulnerabilities or {}, feature.host):
            yield feature


def _is_own_doing(feature: Feature, arm: Arm, seen: Observation) -> bool:
    masked = {name.replace("_", "-") for name in arm.cpu.mask}
    return bool(
        arm.cpu.model
        or masked & {feature.name, *_BASIC}
        or _has(seen.cmdline, ("clearcpuid=", *feature.guest_words))
        or kernel_series(seen) < feature.guest_kernel
    )


def _has(cmdline: str, beginnings: tuple[str, ...]) -> bool:
    return any(f"{x.name}={x.value}".startswith(beginnings) for x in kernel_words(cmdline))


def _explain(feature: Feature, qemu_version: str) -> Unlikeness:
    qemu, effect = _read_version(qemu_version), f"{feature.name}, so the guest {feature.effect}."
    if qemu and qemu < feature.passed_since:
        cause = f"QEMU {_dotted(qemu)} cannot pass on {effect}"
        return Unlikeness(cause, f"Use QEMU {_dotted(feature.passed_since)} or later.")
    fix = "Use a newer kernel on the host"
    if qemu >= feature.named_since:
        return Unlikeness(f"The host's KVM does not pass on {effect}", f"{fix}.")
    fix += f" or, failing that, QEMU {_dotted(feature.named_since)} or later."
    return Unlikeness(f"KVM or QEMU does not pass on {effect}", fix)


def _for_want_of_siblings(seen: Observation, host: HostFacts) -> Iterator[Unlikeness]:
    ours, theirs = seen.vulnerabilities, host.vulnerabilities or {}
    # An arm that has switched STIBP off has switched IBPB off with it.
    wanted = shows(ours, {"spectre_v2": "IBPB: (?!disabled).*STIBP: disabled"})
    used = shows(theirs, {"spectre_v2": "STIBP: (?!disabled)"})
    if wanted and used and "stibp" in seen.cpu_flags:
        cause = "Without sibling threads, the guest goes without STIBP, which its host uses."
        yield Unlikeness(cause, _GIVE_SIBLINGS)
    if skips_srso(seen) and shows(theirs, {"spec_rstack_overflow": "(?i): safe RET"}):
        cause = "Without sibling threads, the guest skips Safe RET, which its host pays for."
        yield Unlikeness(cause, _GIVE_SIBLINGS)


def _read_version(text: str) -> tuple[int, ...]:
    return tuple(int(number) for number in re.findall(r"\d{1,4}", text)[:2])


def _dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))
