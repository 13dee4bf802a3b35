"""What two guests report differently."""

import math

from twinbench.mitigations.observation import Observation
from twinbench.mitigations.xen_log import read_summary, read_xpti
from twinbench.plan.model import Frozen
from twinbench.text import printable
from twinbench.verify.machine import format_memory

# MemTotal moves a little from boot to boot, and from kernel to kernel.
_MEMORY_TOLERANCE = 0.02


class Difference(Frozen):
    what: str
    control: str
    arm: str
    cpu_flag: str | None = None  # where it is one


def differences(a: Observation, b: Observation) -> tuple[Difference, ...]:
    """How the arm `b` differs from the control `a`. Command lines are causes, and left out."""
    control, arm = _facts(a), _facts(b)
    if math.isclose(a.memory, b.memory, rel_tol=_MEMORY_TOLERANCE):
        del control["memory"], arm["memory"]
    if a.kernel != b.kernel:  # another build goes without saying
        del control["kernel build"], arm["kernel build"]
    flags = {_name_flag(flag): printable(flag) for flag in (*a.cpu_flags, *b.cpu_flags)}
    return tuple(
        Difference(
            what=printable(what),
            control=printable(control.get(what) or "absent"),
            arm=printable(arm.get(what) or "absent"),
            cpu_flag=flags.get(what),
        )
        for what in control | arm
        if control.get(what, "") != arm.get(what, "")
    )


def _facts(seen: Observation) -> dict[str, str]:
    facts = {
        "virt": seen.virt,
        "kernel": seen.kernel,
        "kernel build": seen.kernel_build,
        "vcpus": str(seen.vcpus),
        "threads": str(seen.threads or ""),
        "memory": format_memory(seen.memory),
        "cpu model": seen.cpu_model,
        "disk driver": seen.disk_driver,
        "card driver": seen.card_driver,
        "huge pages": format_memory(seen.huge_bytes) if seen.huge_bytes else "",
        "runtime": seen.runtime,
        "xen": seen.xen.version if seen.xen else "",
    }
    if xpti := read_xpti(seen):
        facts |= {"xpti": xpti.text, "xpti pcid": "with PCID" if xpti.pcid else "without PCID"}
    facts |= read_summary(seen) | seen.parameters | seen.sysctl
    facts |= {name: line.strip() for name, line in sorted(seen.vulnerabilities.items())}
    return facts | {_name_flag(flag): "present" for flag in sorted(seen.cpu_flags)}


def _name_flag(flag: str) -> str:
    return f"cpu flag {flag}"
