"""What Xen's boot log says about its own mitigations."""

import re
from dataclasses import dataclass

from twinbench.mitigations.observation import Observation

_XPTI = re.compile(
    r"XPTI \(64-bit PV only\): (Dom0 (en|dis)abled, DomU (en|dis)abled) \(with(out)? PCID\)"
)
_SUMMARY = re.compile(r"(Xen settings|Support for \w+ VMs|PV L1TF shadowing): *(.*\S)")


@dataclass(frozen=True)
class Xpti:
    text: str
    dom0: bool
    domu: bool
    pcid: bool  # the CPU has it and Xen would use it with XPTI, even while XPTI is off


def read_xpti(seen: Observation) -> Xpti | None:
    line = _XPTI.search(_log(seen))
    if line is None:
        return None
    return Xpti(text=line[1], dom0=line[2] == "en", domu=line[3] == "en", pcid=not line[4])


def read_summary(seen: Observation) -> dict[str, str]:
    """The lines that spec-ctrl= shapes, by their heading."""
    return dict(_SUMMARY.findall(_log(seen)))


def count_parked(seen: Observation) -> int | None:
    """The CPUs that Xen took offline as it booted, if its log can tell."""
    log = _log(seen)
    if parked := re.search(r"Parked (\d{1,5}) CPUs", log):
        return int(parked[1])
    # That line is of the level `info`, which Xen 4.17 leaves out unless it is asked.
    verbose = seen.xen and re.search(r"(?<!\S)loglvl=(all|info|debug)", seen.xen.cmdline)
    return 0 if verbose and "Brought up" in log else None


def read_complaints(seen: Observation) -> dict[str, str]:
    """The parameters that Xen turned down, each with `unknown` or `has invalid value`."""
    return dict(re.findall(r'parameter "([^"]+)" (unknown|has invalid value)', _log(seen)))


def _log(seen: Observation) -> str:
    return seen.xen.log if seen.xen else ""
