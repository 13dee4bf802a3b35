"""`mitigations=`, the switch over all the others, checked by its effect."""

import re

from twinbench.mitigations.observation import Observation
from twinbench.mitigations.switches import SWITCHES, VERW, Request, read_requests
from twinbench.verify import causes
from twinbench.verify.outcomes import Checked, CheckResult, Problem, Unchecked

# What mitigations=off removes on every kernel, by switch. Some other files go on saying
# `Mitigation`, and a new file may be one of those.
_WITNESSES = ("pti", "nospectre_v1", "spectre_v2", "spec_store_bypass_disable", *VERW)


def check_overall(request: Request, seen: Observation) -> CheckResult:
    if any(option.startswith("no_") for option in request.options):
        return _check_attack_vectors(request, seen)
    own = set(read_requests(seen.cmdline))  # those switches are checked one by one
    if own & set(VERW):
        own.update(VERW)
    witnesses = [SWITCHES[name] for name in _WITNESSES if name not in own]
    states = {switch.file: switch.state(seen) for switch in witnesses if switch.read(seen)}
    if not states:
        return Unchecked(request.text)
    if request.value == "off":
        wrong = [file for file, state in states.items() if state == "on"]
    else:  # the others can be off for want of a CPU feature
        wrong = [file for file in ("spectre_v1", "spectre_v2") if states.get(file) == "off"]
    if not wrong:
        return Checked(request.text)
    return Problem(
        setting=request.text,
        reason=f"It had no effect: {wrong[0]} says '{seen.vulnerabilities[wrong[0]]}'.",
        fix="Use Linux 5.2 or later, built with CONFIG_CPU_MITIGATIONS, or set each switch.",
    )


def _check_attack_vectors(request: Request, seen: Observation) -> CheckResult:
    logged = re.search(r"Enabled attack vectors: (.*)", seen.kernel_log)
    if logged is None:
        if causes.kernel_series(seen) < causes.ATTACK_VECTORS_SINCE:
            return Problem(
                setting=request.text,
                reason=f"Attack vectors came with Linux 6.17, and this is {seen.kernel}.",
                fix="List each off switch, or choose a newer kernel: see `twinbench kernels`.",
            )
        return Unchecked(request.text)
    enabled = logged[1] + ("" if "SMT mitigations: off" in logged[1] else " cross_thread")
    if any(option[3:] in enabled for option in request.options if option.startswith("no_")):
        return Problem(
            setting=request.text,
            reason=f"The kernel still mitigates these attack vectors: {logged[1]}.",
            fix="Remove any other mitigations= from the image's own command line.",
        )
    return Checked(request.text)
