"""What a line of /sys/devices/system/cpu/vulnerabilities says about safety, and of which CVEs."""

import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

from twinbench.mitigations.observation import Observation
from twinbench.mitigations.states import normalise
from twinbench.mitigations.xen_log import read_xpti

Protection = Literal[
    "exposed", "partly exposed", "unknown", "protected", "not affected", "up to the host"
]

# sysfs file -> its common name and its CVEs. A file that is not here goes by its own name.
_KNOWN = {
    "meltdown": ("Meltdown", "2017-5754"),
    "spectre_v1": ("Spectre v1", "2017-5753 2019-1125"),
    "spectre_v2": ("Spectre v2", "2017-5715"),
    "spec_store_bypass": ("Speculative Store Bypass", "2018-3639"),
    "l1tf": ("L1 Terminal Fault", "2018-3620 2018-3646"),
    "mds": ("MDS", "2018-12126 2018-12127 2018-12130 2019-11091"),
    "tsx_async_abort": ("TSX Asynchronous Abort", "2019-11135"),
    "itlb_multihit": ("iTLB Multihit", "2018-12207"),
    "srbds": ("SRBDS", "2020-0543"),
    "mmio_stale_data": ("MMIO Stale Data", "2022-21123 2022-21125 2022-21166"),
    "retbleed": ("Retbleed", "2022-29900 2022-29901"),
    "gather_data_sampling": ("Gather Data Sampling", "2022-40982"),
    "spec_rstack_overflow": ("SRSO", "2023-20569"),
    "reg_file_data_sampling": ("Register File Data Sampling", "2023-28746"),
    "indirect_target_selection": ("Indirect Target Selection", "2024-28956"),
    "tsa": ("Transient Scheduler Attacks", "2024-36350 2024-36357"),
    "vmscape": ("VMScape", "2025-40300"),
}
KNOWN_FILES = frozenset((*_KNOWN, "ghostwrite", "old_microcode"))
_BRANCH_HISTORY = ("Branch History Injection", "2022-0001 2024-2201")
# A guest's kernel calls these harmless on an affected CPU too. Only its host can tell, and pays.
LEFT_TO_HOSTS = ("vmscape", "gather_data_sampling", "itlb_multihit")
_RANKS = {"exposed": 2, "partly exposed": 1}


class Exposure(NamedTuple):
    key: str  # the sysfs file, or spectre_bhi
    name: str
    cves: tuple[str, ...]
    protection: Protection
    text: str  # the kernel's own words

    @property
    def full_name(self) -> str:
        return f"{self.name} ({', '.join(self.cves)})" if self.cves else self.name

    @property
    def rank(self) -> int:
        """The higher, the more is known to be open."""
        return _RANKS.get(self.protection, 0)


def find_exposures(vulnerabilities: Mapping[str, str]) -> list[Exposure]:
    """Branch History Injection shares Spectre v2's line, but has its own state and CVEs."""
    found = []
    for key, line in sorted(vulnerabilities.items()):
        text, *history = re.split(r"[;,] BHI: ", line.strip(), maxsplit=1)
        found.append(_exposure(key, _KNOWN.get(key, (key, "")), _read(text), text))
        for tail in history:
            state = _read(tail)
            state = "protected" if state == "unknown" else state  # it names only the means
            found.append(_exposure("spectre_bhi", _BRANCH_HISTORY, state, f"BHI: {tail}"))
    return found


def find_guest_exposures(seen: Observation) -> list[Exposure]:
    """Less what a guest cannot know. Whether a PV guest is safe from Meltdown, Xen's log tells."""
    found, xpti = find_exposures(seen.vulnerabilities), read_xpti(seen)
    for at, each in enumerate(found):
        harmless = each.protection in ("not affected", "protected")
        if harmless and each.key in LEFT_TO_HOSTS and seen.virt != "metal":
            found[at] = each._replace(protection="up to the host")
        if (
            xpti
            and seen.virt == "xen-pv"
            and (each.key, each.protection) == ("meltdown", "unknown")
        ):
            state: Protection = "protected" if xpti.domu else "exposed"
            found[at] = each._replace(
                protection=state, text=f"{each.text}; Xen's XPTI: {xpti.text}"
            )
    return found


def more_exposed(one: Observation, other: Observation) -> list[Exposure]:
    """What `one` leaves further open than `other`. An older kernel is silent on newer flaws."""
    ranks = {each.key: each.rank for each in find_guest_exposures(other)}
    return [
        each for each in find_guest_exposures(one) if each.rank > ranks.get(each.key, each.rank)
    ]


def _exposure(key: str, known: tuple[str, str], protection: Protection, text: str) -> Exposure:
    cves = tuple(f"CVE-{number}" for number in known[1].split())
    return Exposure(key, known[0], cves, protection, text)


def _read(text: str) -> Protection:
    line = normalise(text)
    if line.startswith("not affected"):
        return "not affected"
    if line.startswith(("vulnerable", "processor vulnerable", "mitigation: vulnerable")):
        return "exposed"
    if line.startswith("mitigation"):
        return "partly exposed" if "vulnerable" in line else "protected"
    return "unknown"
