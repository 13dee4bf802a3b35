"""Words of a Linux command line that do nothing, so that arms cannot be compared by them."""

import re
from fnmatch import fnmatchcase

from twinbench.mitigations.observation import Observation
from twinbench.mitigations.switches import NAMES
from twinbench.mitigations.words import COMMON_WORDS, Word, kernel_words
from twinbench.plan.model import Arm
from twinbench.verify.outcomes import Problem
from twinbench.verify.spelling import listed_as_unknown

_FOR_USER_SPACE = "Words for a program in the guest go after a lone --: 'pti=on -- mode=fast'."
_ON_THE_HOST = "To measure it on the host, use `host_cmdline` on the appliance."

# What a guest does not have, and the parameters that act on nothing else.
_OF_THE_HOST = {
    "loads no microcode": ("dis_ucode_ldr", "microcode", "microcode.*"),
    "does not set its CPU's frequency": ("intel_pstate", "amd_pstate", "amd_prefcore", "cpufreq.*"),
    "does not choose its CPU's sleep states": ("intel_idle.*", "processor.max_cstate"),
    "has no IOMMU": ("intel_iommu", "amd_iommu", "intremap", "iommu=*pt", "iommu.*"),
    "leaves that mitigation to its host": ("kvm.nx_huge_pages*", "kvm_intel.vmentry_l1d_flush"),
    "has no PCIe links": ("pcie_aspm", "pcie_aspm.*"),
}
# Red Hat's and Ubuntu's kernels of 2018 had these, and lists of switches still pass them on.
_OF_OTHER_KERNELS = {
    "noibrs": "spectre_v2=off",
    "noibpb": "spectre_v2_user=off",
    "no_stf_barrier": "spec_store_bypass_disable=off",  # PowerPC
    "no_rfi_flush": "pti=off",
    "kpti": "pti=off or pti=on",  # Arm
    "nospectre_bhb": "spectre_bhi=off",
}
# Read straight from the command line, so that some kernels act on them and still list them.
_LISTED_THOUGH_KNOWN = re.compile(
    "nokaslr|no5lvl|nolam|no387|nofxsr|noxsave(s|opt)?|(clear|set)cpuid|tsx|mem_encrypt|fred|edd"
    "|vga|acpi_rsdp|dis_ucode_ldr|stack_guard_gap|hardened_usercopy|nmi_watchdog|vdso(32)?"
    "|split_lock_detect"
)


def find_ignored(arm: Arm, seen: Observation | None = None) -> list[Problem]:
    """Without `seen`, those that need no boot to tell. A metal `arm` stands for a host."""
    found = (
        (word, _explain(word, arm) or (seen and _explain_boot(word, seen)))
        for word in kernel_words(arm.cmdline)
        if word.name not in NAMES
    )
    return [Problem(setting=word.text, reason=why[0], fix=why[1]) for word, why in found if why]


def module_parameters(arm: Arm) -> list[str]:
    """The kernel says nothing of an unknown word with a dot, so these are looked up."""
    return [
        word.name
        for word in kernel_words(arm.cmdline)
        if re.fullmatch(r"(?!sysctl\.)\w+\.(?!dyndbg|async_probe)[\w.]+", word.name)
        and not _explain(word, arm)
    ]


def _explain(word: Word, arm: Arm) -> tuple[str, str] | None:
    own = arm.image or (arm.virt == "machine" and not arm.kernel)
    from_debian = not own and re.fullmatch(r"|default|newest|[\d.]+", arm.kernel or "")
    if word.name in _OF_OTHER_KERNELS and from_debian:
        return (
            "It is a switch of other vendors' or other CPUs' kernels, which this one ignores.",
            f"In place of {word.name}, use {_OF_OTHER_KERNELS[word.name]}.",
        )
    if arm.virt in ("metal", "machine"):
        return None
    for lack, patterns in _OF_THE_HOST.items():
        if any(fnmatchcase(text, each) for each in patterns for text in (word.name, word.bare)):
            return f"It cannot act in a guest, which {lack}.", _ON_THE_HOST
    if word.bare in COMMON_WORDS.split():
        return "Every guest boots with it anyway.", "Remove it."
    if word.bare in ("ro", "rw") and not arm.image:
        return "twinbench mounts the guest's root disk itself.", "Remove it."
    if word.name == "nokaslr" and arm.virt in ("qemu", "xen-pv", "xen-pvh") and not arm.image:
        reason = f"A {arm.virt} guest's kernel is loaded unpacked, so it is never randomised."
        return reason, "Use kvm or xen-hvm guests."
    return None


def _explain_boot(word: Word, seen: Observation) -> tuple[str, str] | None:
    elsewhere = _FOR_USER_SPACE
    if word.name in listed_as_unknown(seen.kernel_log):
        if _LISTED_THOUGH_KNOWN.fullmatch(word.name):
            return None
        if word.name.isupper() and word.value is not None:
            elsewhere = f"If it is a variable, put it in the arm's `env`. {elsewhere}"
        return f"Linux {seen.kernel} says that it does not know it.", elsewhere
    if word.name in seen.unknown_parameters:
        module = word.name.partition(".")[0]
        return (
            f"Neither Linux {seen.kernel} nor a module that it has loaded has this parameter.",
            f"Check its spelling, or load {module} in both arms' `setup`. {elsewhere}",
        )
    sysctl = word.bare.removeprefix("sysctl.").replace("/", ".")
    if f"Failed to set sysctl parameter '{sysctl}'" in seen.kernel_log.replace("/", "."):
        return "The kernel could not set that sysctl.", "Check its name and its value."
    return None
