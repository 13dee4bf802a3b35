"""An arm's `cpu`: libvirt's feature names against the flags in /proc/cpuinfo."""

import re
from collections.abc import Iterator

from twinbench.mitigations.observation import Observation
from twinbench.mitigations.switches import HIDES_FLAG
from twinbench.mitigations.words import split_words
from twinbench.plan.model import Arm
from twinbench.verify.outcomes import Checked, CheckResult, Problem, Unchecked

# Where Linux differs from libvirt or QEMU by more than punctuation. It shows Intel's and
# AMD's speculation controls under one name.
_RENAMED = {
    "spec-ctrl": "ibrs",
    "ibrs-all": "ibrs_enhanced",
    "amd-stibp": "stibp",
    "amd-ssbd": "ssbd",
    "virt-ssbd": "ssbd",
    "pclmuldq": "pclmulqdq",
    "sse3": "pni",
    "tsc-deadline": "tsc_deadline_timer",
    "invtsc": "nonstop_tsc",
    "cr8legacy": "cr8_legacy",
    "avx512vbmi2": "avx512_vbmi2",
    "avx512vnni": "avx512_vnni",
    "avx512bitalg": "avx512_bitalg",
    "tsx-ldtrk": "tsxldtrk",
}
_ALSO_GIVEN_BY = {
    "ibrs": "spec-ctrl and ibrs",
    "ibpb": "spec-ctrl and ibpb",
    "stibp": "stibp and amd-stibp",
    "ssbd": "ssbd, amd-ssbd and virt-ssbd",
}
# Flags that Linux prints whenever it has the feature, so that their absence means something.
_PRINTED = re.compile(
    r"pcid|invpcid|ibrs|ibrs_enhanced|ibpb|stibp|ssbd|md_clear|flush_l1d|arch_capabilities"
    r"|smep|smap|umip|pku|fsgsbase|nx|pge|pse|pdpe1gb|x2apic|hypervisor|vmx|svm|npt|hle|rtm"
    r"|tsxldtrk|rdtscp|rdpid|tsc_adjust|tsc_deadline_timer|nonstop_tsc|erms|fsrm|serialize"
    r"|aes|vaes|v?pclmulqdq|sha_ni|gfni|rdrand|rdseed|cx16|popcnt|movbe|abm|adx|bmi[12]"
    r"|clflushopt|clwb|lahf_lm|cr8_legacy|xsave(opt|c|s)?|pni|ssse3|sse4(_1|_2|a)|fma|f16c"
    r"|avx|avx2|avx_vnni|avx512(f|dq|cd|bw|vl|ifma|vbmi|_(vbmi2|vnni|bitalg|vpopcntdq|bf16))"
)
# Under Xen `cpu` shapes the machine that Xen runs on, and Xen keeps some features to itself.
_KEPT_BY_XEN = {"vmx", "svm", "npt", "nonstop_tsc"}
_KEPT_FROM_PV = _KEPT_BY_XEN | {
    *("pcid", "invpcid", "smep", "smap", "umip", "pku", "pge", "pse", "pdpe1gb", "x2apic"),
    *("xsaves", "tsc_adjust", "tsc_deadline_timer", "flush_l1d"),
}


def flag_for(feature: str) -> str:
    name = feature.lower().replace("_", "-")
    return _RENAMED.get(name) or re.sub(r"[-.]", "_", name)


def can_see(flag: str, seen: Observation) -> bool:
    """Whether the guest's flags tell if its machine has this feature."""
    if flag in seen.cpu_flags:
        return True
    if seen.virt.startswith("xen") and flag in _KEPT_BY_XEN:
        return False
    if seen.virt == "xen-pv" and flag in _KEPT_FROM_PV:
        return False
    names = [word.name for word in split_words(seen.cmdline)]
    if "clearcpuid" in names or any(HIDES_FLAG.get(name) == flag for name in names):
        return False
    return _PRINTED.fullmatch(flag) is not None


def check_cpu(arm: Arm, seen: Observation) -> Iterator[CheckResult]:
    if arm.cpu.model:  # a guest sees a brand string, which need not hold the model's name
        yield Unchecked(f"cpu.model={arm.cpu.model}")
    for key, features in (("add", arm.cpu.add), ("mask", arm.cpu.mask)):
        for feature in features:
            setting, flag = f"cpu.{key}={feature}", flag_for(feature)
            if not can_see(flag, seen):
                yield Unchecked(setting)
            elif (flag in seen.cpu_flags) == (key == "add"):
                yield Checked(setting)
            elif key == "add":
                yield _not_added(setting, flag, seen)
            else:
                yield _not_masked(setting, flag)


def _not_added(setting: str, flag: str, seen: Observation) -> Problem:
    if seen.virt == "qemu":
        fix = "The emulator does not offer it: run on a host with KVM whose CPU has it."
    else:
        fix = "A guest can only be given what its host has: use a host whose CPU has it."
    return Problem(setting=setting, reason=f"The guest's CPU flags lack {flag}.", fix=fix)


def _not_masked(setting: str, flag: str) -> Problem:
    if flag in _ALSO_GIVEN_BY:
        fix = f"Several features give that flag. Mask them all: {_ALSO_GIVEN_BY[flag]}."
    else:
        fix = "Name a `cpu` model that lacks it."
    return Problem(setting=setting, reason=f"The guest's CPU flags still hold {flag}.", fix=fix)
