"""Why a known Linux switch did not do what it was asked to."""

import re

from twinbench.mitigations.observation import Observation
from twinbench.mitigations.switches import SWITCHES, VERW, Request, read_requests
from twinbench.verify.outcomes import Problem
from twinbench.verify.siblings import explain_skipped_srso, skips_srso

USE_XPTI = 'Xen isolates PV guests itself: set xen_cmdline to "xpti=false" or "xpti=true" instead.'
NEEDS_AFFECTED_CPU = "Remove it, or use a host or a `cpu` model that is affected."
NEEDS_XEN = "Set virt to xen-pv, xen-pvh or xen-hvm, or remove xen_cmdline."

# From here on a switch outranks mitigations=off, and mitigations= takes attack vectors.
ATTACK_VECTORS_SINCE = (6, 17)
_PTI_OUTRANKED_SINCE = (6, 7)
_RESTS_ON_SPECTRE_V2 = ("spectre_v2_user", "spectre_bhi", "retbleed", "indirect_target_selection")


def kernel_series(seen: Observation) -> tuple[int, ...]:
    return tuple(int(number) for number in re.findall(r"\d+", seen.kernel)[:2])


def pti_under_pv(setting: str) -> Problem:
    reason = "A Xen PV guest never isolates its page tables, whatever pti= says."
    return Problem(setting=setting, reason=reason, fix=USE_XPTI)


def no_such_feature(setting: str, flag: str, virt: str) -> Problem:
    fixes = {
        "qemu": "Emulation never offers it: run on a host with KVM.",
        "xen-pv": "Xen manages it for PV guests: set pcid= in xen_cmdline instead.",
    }
    return Problem(
        setting=setting,
        reason=f"The guest has no {flag.upper()} to switch off.",
        fix=fixes.get(virt, f"Use a host whose CPU has {flag}, and a `cpu` that does not hide it."),
    )


def too_old(request: Request, seen: Observation, since: str) -> Problem:
    came = f" It came with Linux {since}, and with later updates of some older series."
    return Problem(
        setting=request.text,
        reason=f"Linux {seen.kernel} does not have this switch.{came if since else ''}",
        fix="Remove it, or choose a newer kernel: `twinbench kernels` lists them.",
    )


def why_still_on(request: Request, seen: Observation) -> Problem:
    switch = request.switch
    reason = f"It is still on: {switch.file} says '{switch.read(seen)}'."
    fix = "Remove it, or remove the switch or kernel option that keeps the mitigation on."
    asked = read_requests(seen.cmdline)
    keepers = [
        name
        for name in VERW
        if SWITCHES[name].state(seen) == "on" and (name not in asked or asked[name].value != "off")
    ]
    if switch.name in VERW and keepers:
        reason += f" It shares one mechanism (VERW) with {' and '.join(keepers)}."
        fix = f"Switch them off together: add {' '.join(f'{name}=off' for name in keepers)}."
    elif switch.name == "retbleed" and "IBRS" in switch.read(seen):
        reason += " IBRS stays on for Spectre v2, and covers both."
        fix = "Add spectre_v2=off or spectre_v2=retpoline."
    elif "locked" in switch.read(seen):
        fix = "Remove it: the firmware has locked this mitigation on."
    return Problem(setting=request.text, reason=reason, fix=fix)


def why_not_on(request: Request, seen: Observation) -> Problem:
    switch = request.switch
    if switch.name == "spec_rstack_overflow" and skips_srso(seen):
        return explain_skipped_srso(request.text, seen)
    asked = read_requests(seen.cmdline)
    turned_off = {name for name, other in asked.items() if other.value == "off"}
    reason = f"It had no effect: {switch.file} says '{seen.vulnerabilities.get(switch.file, '')}'."
    if switch.name == "pti":
        reason = "Isolation is off: the guest's CPU flags lack pti."
    if switch.name != "pti" and switch.state(seen) == "not-affected":
        reason += " The kernel does not apply it to a CPU that is not affected."
        fix = NEEDS_AFFECTED_CPU
    elif "mitigations" in turned_off and (rule := _outranked(switch.name, seen)):
        reason += f" mitigations=off overrides it {rule}, and this is {seen.kernel}."
        fix = "Drop mitigations=off and list the other off switches, or use Linux 6.17 or later."
    elif "spectre_v2" in turned_off and switch.name in _RESTS_ON_SPECTRE_V2:
        reason += f" It depends on the mitigation that {asked['spectre_v2'].text} removes."
        fix = "Keep one of the two."
    elif switch.needs:
        reason += f" It needs {switch.needs}."
        fix = "Choose another value, or a host and a `cpu` that offer what it needs."
    else:
        fix = "Check that this kernel was built with the mitigation, and has this value."
    return Problem(setting=request.text, reason=reason, fix=fix)


def _outranked(name: str, seen: Observation) -> str | None:
    """The kernels on which mitigations=off wins over this switch, if the guest runs one."""
    series = kernel_series(seen)
    if series >= ATTACK_VECTORS_SINCE:
        return None
    if name == "pti":
        return "in Linux 6.7 to 6.16" if series >= _PTI_OUTRANKED_SINCE else None
    return "before Linux 6.17"
