"""An arm's `xen_cmdline`: every word by delivery, and Xen's mitigations by its boot log."""

import re
from collections.abc import Iterator

from twinbench.mitigations.observation import Observation, XenHost
from twinbench.mitigations.states import classify
from twinbench.mitigations.words import Word, holds, split_words
from twinbench.mitigations.xen_log import count_parked, read_complaints, read_summary, read_xpti
from twinbench.plan.model import Arm
from twinbench.verify import causes
from twinbench.verify.outcomes import Checked, CheckResult, Forced, Problem, Unchecked
from twinbench.verify.xen_options import (
    XenOptions,
    find_xen_misspelling,
    option_name,
    read_options,
)

# spec-ctrl= items, and the mark each leaves in the `Xen settings` line while it is on.
SETTING_MARKS = {
    "ibrs": "IBRS+",
    "stibp": "STIBP+",
    "ssbd": "SSBD+",
    "psfd": "PSFD+",
    "bhi-dis-s": "BHI_DIS_S+",
    "srb-lock": "SRB_LOCK+",
    "ibpb": "IBPB-ctxt",
    "l1d-flush": "L1D_FLUSH",
    "div-scrub": "DIV",
    "branch-harden": "BRANCH_HARDEN",
    "lock-harden": "LOCK_HARDEN",
}
_GONE_WHEN_OFF = (
    ("bti-thunk", "RETPOLINE"),
    ("bti-thunk", "LFENCE"),
    *((item, SETTING_MARKS[item]) for item in ("ibrs", "ibpb", "l1d-flush", "branch-harden")),
)


def check_xen(arm: Arm, seen: Observation) -> Iterator[CheckResult]:
    for word in split_words(arm.xen_cmdline):
        yield find_xen_misspelling(word) or _find_refusal(word, seen) or _check_effect(word, seen)
    xpti = read_xpti(seen)
    unaffected = classify("meltdown", seen.vulnerabilities.get("meltdown", "")) == "not-affected"
    if seen.virt == "xen-pv" and xpti and xpti.domu and unaffected:
        yield Forced(
            "Xen's page-table isolation (xpti) is forced on a CPU that Meltdown does not "
            "affect: this host does not pay that cost by default."
        )


def host_provides(host: XenHost, xen_cmdline: str) -> bool:
    """Whether a Xen that is already up was given each of these words, or behaves as if it was."""
    seen = Observation(kernel="", cmdline="", virt="xen-pv", xen=host)
    return all(
        holds(host.cmdline, word) or isinstance(_check_effect(word, seen), Checked)
        for word in split_words(xen_cmdline)
    )


def _find_refusal(word: Word, seen: Observation) -> Problem | None:
    if seen.xen is None:
        reason = "No Xen reported its command line for this guest."
        fix = causes.NEEDS_XEN
    elif not holds(seen.xen.cmdline, word):
        reason = f"It did not reach Xen, which booted with '{seen.xen.cmdline.strip()}'."
        fix = "On a Xen host, set it in the host's boot loader. Only nested Xen takes it per arm."
    elif complaint := read_complaints(seen).get(word.bare.partition("=")[0]):
        objection = "does not know it" if complaint == "unknown" else "rejected its value"
        reason = f"Xen {seen.xen.version} {objection}."
        fix = "Look it up in that version's xen-command-line document."
    else:
        return None
    return Problem(setting=word.text, reason=reason, fix=fix)


def _check_effect(word: Word, seen: Observation) -> CheckResult:
    checks = {
        "xpti": _check_xpti,
        "pcid": _check_pcid,
        "smt": _check_smt,
        "spec_ctrl": _check_spec_ctrl,
    }
    check = checks.get(option_name(word))
    return check(word, read_options(word.text), seen) if check else Unchecked(word.text)


def _check_xpti(word: Word, asked: XenOptions, seen: Observation) -> CheckResult:
    xpti = read_xpti(seen)
    if xpti is None or not asked.xpti:
        return Unchecked(word.text)
    if asked.xpti.items() <= {"dom0": xpti.dom0, "domu": xpti.domu}.items():
        return Checked(word.text)
    return Problem(
        setting=word.text,
        reason=f"Xen's log gives XPTI as '{xpti.text}'.",
        fix="Remove any other xpti= from Xen's command line.",
    )


def _check_pcid(word: Word, asked: XenOptions, seen: Observation) -> CheckResult:
    xpti = read_xpti(seen)
    if xpti is None:
        return Unchecked(word.text)
    if xpti.pcid == asked.pcid_with_xpti:
        # The log is silent about domains without XPTI, which are all that xpti=false turns on.
        return Unchecked(word.text) if asked.pcid == "xpti=false" else Checked(word.text)
    if xpti.pcid:
        reason, fix = "Xen still uses PCID.", "Remove any other pcid= from Xen's command line."
    else:
        reason = "Xen runs without PCID: its CPU lacks PCID or INVPCID."
        fix = "Use a host with both. Emulation never offers them."
    return Problem(setting=word.text, reason=reason, fix=fix)


def _check_smt(word: Word, asked: XenOptions, seen: Observation) -> CheckResult:
    parked = count_parked(seen)
    if parked is None or (parked and seen.xen and "maxcpus=" in seen.xen.cmdline):
        return Unchecked(word.text)
    if asked.smt != bool(parked):
        return Checked(word.text)
    if parked:
        reason, fix = f"Xen took {parked} CPUs offline.", "Remove any other smt= from its words."
    else:
        reason = "Xen took no CPU offline: its machine has no sibling threads."
        fix = "Run it on the appliance under Xen, on a host that has SMT. Nested Xen gets none."
    return Problem(setting=word.text, reason=reason, fix=fix)


def _check_spec_ctrl(word: Word, asked: XenOptions, seen: Observation) -> CheckResult:
    line = read_summary(seen).get("Xen settings")
    if line is None or seen.xen is None:
        return Unchecked(word.text)
    marks = set(re.split(r"[ ,]+", line))
    everything = read_options(seen.xen.cmdline).spec_ctrl
    held = [_holds(key, value, marks, everything) for key, value in asked.spec_ctrl.items()]
    if False in held:
        return Problem(
            setting=word.text,
            reason=f"It had no effect: Xen's settings are '{line}'.",
            fix="Remove it, or use a host whose CPU and Xen build offer that control.",
        )
    return Unchecked(word.text) if None in held else Checked(word.text)


def _holds(key: str, value: str, marks: set[str], everything: dict[str, str]) -> bool | None:
    """Whether the settings line bears one item out, or None if it cannot tell."""
    if key in SETTING_MARKS:
        return (SETTING_MARKS[key] in marks) == (value == "true")
    if key == "bti-thunk":
        return value.upper() in marks
    if key in ("", "xen"):  # all off, but for what another item turns back on
        return not any(mark in marks for item, mark in _GONE_WHEN_OFF if item not in everything)
    return None
