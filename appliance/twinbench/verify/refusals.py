"""What a plan alone shows to be meaningless, before anything boots."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from twinbench.errors import RefusedError
from twinbench.mitigations.switches import HIDES_FLAG, read_request, read_requests
from twinbench.mitigations.words import Word, kernel_words, split_words
from twinbench.plan.model import Arm, Plan
from twinbench.verify import causes
from twinbench.verify.mistaken import find_mistaken
from twinbench.verify.outcomes import Problem, against
from twinbench.verify.pair_words import find_idle_difference
from twinbench.verify.pair_xen import find_pv_only_options
from twinbench.verify.spelling import find_misspelling
from twinbench.verify.xen_options import find_xen_misspelling

# These decide how the guest finds its disk, starts the agent and reports a failed boot.
_RESERVED = ("init", "rdinit", "noinitrd", "root", "rootfstype", "rootflags", "console")


class Refusal(NamedTuple):
    arms: tuple[str, ...]  # one, or a control and its arm
    problem: Problem

    @property
    def text(self) -> str:
        arms = f"arm{'s' * (len(self.arms) > 1)} {' and '.join(self.arms)}"
        return f"{arms}: {self.problem.setting}: {self.problem.reason}"


def refuse(source: str, refusals: Sequence[Refusal]) -> None:
    if refusals:
        lines = ["this comparison would be meaningless.", *(f"  {x.text}" for x in refusals)]
        fixes = dict.fromkeys(each.problem.fix for each in refusals)
        raise RefusedError("\n".join(lines), " ".join(fixes), source)


def find_refusals(plan: Plan) -> list[Refusal]:
    found = [Refusal((arm.name,), each) for arm in plan.arms for each in _check_arm(arm)]
    nested = (pair for each in plan.interactions for pair in (each.first, each.second))
    for pair in dict.fromkeys((*plan.comparisons, *nested)):
        problems = _check_pair(plan.arm(pair.control), plan.arm(pair.arm))
        found += [Refusal((pair.control, pair.arm), each) for each in problems]
    return found


def _check_arm(arm: Arm) -> Iterator[Problem]:
    for word in split_words(arm.host_cmdline):
        if problem := _check_word(word, arm.host_cmdline):
            yield problem
    words = split_words(arm.cmdline)
    for_kernel = words if arm.virt == "metal" else kernel_words(arm.cmdline)
    for word in words[len(for_kernel) + 1 :]:
        if read_request(word):
            reason = "It stands after --, where the kernel ignores it."
            yield Problem(setting=word.text, reason=reason, fix="Move it before the --.")
    for word in for_kernel:
        if problem := _check_word(word, arm.cmdline):
            yield problem
        elif arm.virt == "xen-pv" and word.bare == "pti=on":
            yield causes.pti_under_pv(word.text)
        elif arm.virt == "xen-pv" and word.name == "nopcid":
            yield causes.no_such_feature(word.text, HIDES_FLAG[word.name], arm.virt)
    if arm.xen_cmdline.strip() and not arm.virt.startswith("xen"):
        yield Problem(
            setting=arm.xen_cmdline,
            reason=f"xen_cmdline needs a Xen, and this arm's virt is {arm.virt}.",
            fix=causes.NEEDS_XEN,
        )
    else:
        yield from filter(None, map(find_xen_misspelling, split_words(arm.xen_cmdline)))


def _check_word(word: Word, cmdline: str) -> Problem | None:
    return _find_misplaced(word) or find_mistaken(word) or find_misspelling(word, cmdline)


def _find_misplaced(word: Word) -> Problem | None:
    if word.name in _RESERVED or word.name.startswith("twinbench."):
        reason = f"twinbench sets up {word.name} itself, and another would break the boot."
        fix = "Remove it. To prepare a guest, use the arm's `setup`."
    elif word.bare == "--":
        reason, fix = "The host's kernel would ignore every word after it.", "Remove it."
    elif word.text.count('"') % 2:
        reason, fix = "Its open quote would swallow every word after it.", "Close the quote."
    elif word.name in ("xpti", "spec_ctrl"):
        reason = "That is an option of Xen, not of Linux."
        fix = "Move it to xen_cmdline, in an arm whose virt is xen-pv, xen-pvh or xen-hvm."
    else:
        return None
    return Problem(setting=word.text, reason=reason, fix=fix)


def _check_pair(control: Arm, arm: Arm) -> Iterator[Problem]:
    yield from find_idle_difference(control, arm)
    yield from find_pv_only_options(control, arm)
    if control.virt == arm.virt == "xen-pv":
        requests = [read_requests(each.cmdline).get("pti") for each in (control, arm)]
        values = {request.value if request else "auto" for request in requests}
        if values == {"auto", "off"}:  # any other value was refused with its arm
            yield causes.pti_under_pv(against(*(r.text if r else None for r in requests)))
