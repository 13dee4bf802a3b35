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


def read_complaints(seen: Observation) -> dict[str, str]:
    """The parameters that Xen turned down, each with `unknown` or `has invalid value`."""
    return dict(re.findall(r'parameter "([^"]+)" (unknown|has invalid value)', _log(seen)))


def _log(seen: Observation) -> str:
    return seen.xen.log if seen.xen else ""
