"""Mitigations that Linux leaves out where no core has a second thread."""

import re
from collections.abc import Iterator

from twinbench.mitigations.observation import Observation
from twinbench.mitigations.switches import Request
from twinbench.plan.smt import find_smt_switches
from twinbench.verify.outcomes import Caveat, Problem

_SRSO = "spec_rstack_overflow"
_FORCE_STIBP = ("spectre_v2", "spectre_v2_user")


def how_to_get_siblings(seen: Observation) -> str:
    if seen.virt == "metal":
        return "Use a host that has SMT, and leave it on in the firmware and in the other words."
    if seen.virt.startswith("xen"):
        return "Xen's guests get none: use KVM guests with `threads = 2`."
    return "Set `threads = 2` in the arms, on a host that has SMT."


def skips_srso(seen: Observation) -> bool:
    """Zen 1 and Zen 2 are safe without siblings, whatever spec_rstack_overflow= says."""
    return seen.vulnerabilities.get(_SRSO, "").startswith("Mitigation: SMT disabled")


def explain_skipped_srso(setting: str, seen: Observation) -> Problem:
    return Problem(
        setting=setting,
        reason="It changes nothing: without sibling threads, Linux does not mitigate SRSO on this "
        "CPU, and says 'Mitigation: SMT disabled'.",
        fix=how_to_get_siblings(seen),
    )


def without_idle_parts(seen: Observation) -> Observation:
    """With lines that differ only where the kernel's work does."""
    lines = dict(seen.vulnerabilities)
    if skips_srso(seen):
        lines[_SRSO] = "Vulnerable"
    stopped = seen.threads == 1 and find_smt_switches(seen.cmdline)
    if stopped and "spectre_v2" in lines:  # nosmt leaves the word, and not the work
        lines["spectre_v2"] = re.sub(r"[;,] STIBP: [\w-]+", "", lines["spectre_v2"])
    return seen.changed(vulnerabilities=lines)


def misses_stibp(request: Request, seen: Observation) -> bool:
    """`on` asks for IBPB and STIBP. Under Intel's enhanced IBRS, the line has no STIBP to miss."""
    line = seen.vulnerabilities.get("spectre_v2", "")
    asked = request.switch.name in _FORCE_STIBP and request.value == "on"
    return asked and "IBPB: always-on" in line and "STIBP: disabled" in line


def check_stibp(request: Request, seen: Observation) -> Iterator[Caveat]:
    if misses_stibp(request, seen):
        cause, fix = _why_no_stibp(seen)
        yield Caveat(f"{request.text} left STIBP off, so its cost is not measured: {cause} {fix}")


def explain_missing_stibp(setting: str, seen: Observation) -> Problem:
    cause, fix = _why_no_stibp(seen)
    return Problem(
        setting=setting,
        reason=f"It forced IBPB, but STIBP is off in both arms: {cause}",
        fix=f"{fix} To measure IBPB alone, write spectre_v2_user=prctl,ibpb.",
    )


def _why_no_stibp(seen: Observation) -> tuple[str, str]:
    if "stibp" in seen.cpu_flags:
        return "Linux uses it only where there are sibling threads.", how_to_get_siblings(seen)
    return "the CPU does not offer it.", "Use a host and a `cpu` that offer stibp."
