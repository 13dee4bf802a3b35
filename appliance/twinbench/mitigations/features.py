"""CPU features that decide how Linux mitigates, and how a listing shows that one is missing."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

Listing = Mapping[str, str]  # sysfs file name -> its line, or a pattern for it


@dataclass(frozen=True)
class Feature:
    name: str  # QEMU's
    named_since: tuple[int, int]  # the first QEMU with that name
    host: Listing  # of a kernel that has it
    guest: Listing  # of a kernel that would use it, and lacks it
    effect: str  # on that guest
    # A guest that cannot migrate also gets nameless features, if QEMU knows their CPUID register.
    passed_since: tuple[int, int] = (0, 0)
    zen_only: bool = False
    guest_words: tuple[str, ...] = ()  # with these, a guest that has it may read the same
    host_words: tuple[str, ...] = ()  # with these, a host that lacks it may read the same
    guest_kernel: tuple[int, int] = (0, 0)  # older kernels have the file, but ignore the feature


def shows(listing: Listing, patterns: Listing) -> bool:
    return all(re.search(pattern, listing.get(file, "")) for file, pattern in patterns.items())


_SRSO = "spec_rstack_overflow"
_UNAFFECTED = "^Not affected"

FEATURES = (
    Feature(
        "bhi-ctrl",
        (9, 2),
        {"spectre_v2": "BHI: BHI_DIS_S"},
        {"spectre_v2": "BHI: SW loop"},
        "clears the branch history in software where its host uses the CPU's control",
        passed_since=(8, 1),
    ),
    Feature(
        "auto-ibrs",
        (8, 1),
        {"spectre_v2": "Automatic IBRS|: eIBRS"},
        {"spectre_v2": "^Mitigation: Retpolines"},
        "uses retpolines where its host uses Automatic IBRS",
        passed_since=(8, 1),
        zen_only=True,
        guest_words=("spectre_v2=retpoline",),
        guest_kernel=(6, 3),
    ),
    Feature(
        "srso-user-kernel-no",
        (9, 2),
        {_SRSO: "IBPB on VMEXIT only|Reduced Speculation"},
        {_SRSO: "(?i): safe RET"},
        "pays for Safe RET, which this CPU does not need",
        passed_since=(8, 1),
        host_words=(f"{_SRSO}=ibpb-vmexit",),
    ),
    Feature(
        "ibpb-brtype",
        (9, 2),
        {_SRSO: "(?i)^Mitigation: (safe RET|IBPB|Reduced)(?!.*no microcode)"},
        {_SRSO: "(?i)no microcode"},
        "reads as exposed to SRSO although its host has the microcode",
        passed_since=(8, 1),
    ),
    Feature(
        "verw-clear",
        (10, 2),
        {"tsa": "^Mitigation"},
        {"tsa": "no microcode"},
        "reads as exposed to TSA although its host has the microcode",
        passed_since=(8, 1),
    ),
    Feature(
        "tsa-sq-no",
        (10, 2),
        {"tsa": _UNAFFECTED},
        {"tsa": "Clear CPU buffers"},
        "clears CPU buffers against TSA, which does not affect its host",
        passed_since=(10, 2),
        zen_only=True,
    ),
    Feature(
        "stibp-always-on",
        (8, 1),
        {"spectre_v2": "STIBP: always-on", "retbleed": _UNAFFECTED},
        {"spectre_v2": "STIBP: conditional"},
        "uses STIBP only for processes that ask, where its host keeps it on",
    ),
    Feature(
        "its-no",
        (10, 1),
        {"indirect_target_selection": _UNAFFECTED},
        {"indirect_target_selection": "thunks|Stuffing"},
        "pays for thunks against Indirect Target Selection, which does not affect its host",
        guest_words=("indirect_target_selection=force",),
    ),
    Feature(
        "fb-clear",
        (8, 1),
        {"mmio_stale_data": "^Mitigation", "mds": _UNAFFECTED},
        {"mmio_stale_data": "no microcode"},
        "reads as exposed to MMIO Stale Data although its host has the microcode",
    ),
    Feature(
        "flush-l1d",  # by which a CPU with MDS tells that it has the microcode
        (8, 1),
        {"mmio_stale_data": "^Mitigation", "mds": "^Mitigation"},
        {"mmio_stale_data": "no microcode"},
        "reads as exposed to MMIO Stale Data although its host has the microcode",
    ),
    Feature(
        "rfds-clear",
        (9, 1),
        {"reg_file_data_sampling": "^Mitigation"},
        {"reg_file_data_sampling": "No microcode"},
        "skips the clearing of registers that its host pays for",
    ),
    Feature(
        "gds-no",
        (8, 2),
        {"gather_data_sampling": "^Mitigation: Microcode"},
        {"gather_data_sampling": "^Unknown"},
        "cannot tell that its host protects it from Gather Data Sampling",
    ),
)
