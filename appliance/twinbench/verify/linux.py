"""An arm's `cmdline`: every word by delivery, and known switches by effect."""

import re
from collections.abc import Iterator

from twinbench.mitigations.idle import why_idle
from twinbench.mitigations.observation import Observation
from twinbench.mitigations.switches import (
    HIDES_FLAG,
    Request,
    isolates,
    read_request,
)
from twinbench.mitigations.words import holds, kernel_words, split_words
from twinbench.plan.model import Arm
from twinbench.verify import causes
from twinbench.verify.outcomes import Checked, CheckResult, Forced, Problem, Unchecked
from twinbench.verify.overall import check_overall
from twinbench.verify.siblings import check_stibp, misses_stibp
from twinbench.verify.smt import asks_for_no_smt, check_smt
from twinbench.verify.spelling import find_misspelling, find_rejection

# With `force` these make sysfs call the CPU affected, so whether it is can no longer be told.
_FORCE_THE_BUG = ("retbleed", "indirect_target_selection", "vmscape")


def check_cmdline(arm: Arm, seen: Observation) -> Iterator[CheckResult]:
    for_kernel = kernel_words(arm.cmdline)
    for word in split_words(arm.cmdline):
        if problem := find_misspelling(word, arm.cmdline):
            yield problem
        elif not holds(seen.cmdline, word):
            yield Problem(
                setting=word.text,
                reason=f"It did not reach the kernel, which booted with '{seen.cmdline.strip()}'.",
                fix="Shorten the command line, or check the boot loader of your own image.",
            )
        elif request := read_request(word):
            yield from _check_request(request, arm, seen)
        elif word in for_kernel:
            yield find_rejection(word, seen.kernel_log) or Unchecked(word.text)
        elif word.bare != "--":
            yield Unchecked(word.text)


def out_of_reach(request: Request, seen: Observation) -> str | None:
    """Why this switch has nothing to act on in this guest, though the CPU may be affected."""
    reading = request.switch.read(seen)
    if (idle := why_idle(request.switch.name, seen)) and idle.paid == "beneath":
        return idle.reason
    if request.switch.name == "l1tf" and reading.startswith("Mitigation") and "VMX" not in reading:
        return "l1tf= governs only a kernel that runs guests of its own."
    return None


def _check_request(request: Request, arm: Arm, seen: Observation) -> Iterator[CheckResult]:
    name = request.switch.name
    if asks_for_no_smt(request):
        yield from check_smt(request, arm, seen)
    yield from check_stibp(request, seen)
    if name == "pti":
        yield from _check_isolation(request, seen)
    elif name == "mitigations":
        yield check_overall(request, seen)
    elif name in HIDES_FLAG:
        yield _check_hidden_flag(request, seen)
    elif name == "spectre_v2_user" and misses_stibp(request, seen):
        yield Unchecked(request.text)
    elif name != "nosmt":
        finding = _check_sysfs(request, seen)
        yield finding
        if name in _FORCE_THE_BUG and "force" in request.options and isinstance(finding, Checked):
            yield Forced(
                f"{request.text} treats the CPU as affected even if it is not, "
                "so this host may not pay that cost by default."
            )


def _check_sysfs(request: Request, seen: Observation) -> CheckResult:
    switch = request.switch
    if not seen.vulnerabilities or request.value == "auto" or out_of_reach(request, seen):
        return Unchecked(request.text)
    state, reading = switch.state(seen), switch.read(seen)
    if state == "unknown":
        return Unchecked(request.text) if reading else causes.too_old(request, seen, switch.since)
    if "off" in request.options:
        return causes.why_still_on(request, seen) if state == "on" else Checked(request.text)
    values = [request.value] if request.value in switch.shows else request.options
    patterns = [switch.shows[value] for value in values if switch.shows.get(value)]
    if not all(re.search(pattern, reading) for pattern in patterns):
        return causes.why_not_on(request, seen)
    return Checked(request.text) if patterns else Unchecked(request.text)


def _check_isolation(request: Request, seen: Observation) -> Iterator[CheckResult]:
    state = request.switch.state(seen)
    wanted = request.value == "on" or (request.value == "auto" and state in ("on", "off"))
    if request.value == "on" and seen.virt == "xen-pv":
        yield causes.pti_under_pv(request.text)
    elif wanted and not isolates(seen):
        yield causes.why_not_on(request, seen)
    elif request.value == "off" and isolates(seen):
        yield causes.why_still_on(request, seen)
    else:
        yield Checked(request.text)
        if request.value == "on" and state == "not-affected":
            yield Forced(
                f"{request.text} forces page-table isolation on a CPU that Meltdown does not "
                "affect: this host does not pay that cost by default."
            )


def _check_hidden_flag(request: Request, seen: Observation) -> CheckResult:
    name = request.switch.name
    flag = HIDES_FLAG[name]
    if flag in seen.cpu_flags:
        return Problem(
            setting=request.text,
            reason=f"The machine's CPU flags still hold {flag}.",
            fix=f"Mask {flag} in the arm's `cpu` instead.",
        )
    # The flag is gone either way. Only the log tells whether it was ever there.
    if f"{name}: {flag.upper()} feature disabled" in seen.kernel_log:
        return Checked(request.text)
    if seen.kernel_log.strip() or seen.virt == "qemu":
        return causes.no_such_feature(request.text, flag, seen.virt)
    return Unchecked(request.text)
