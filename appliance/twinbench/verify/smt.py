"""Linux's words that may stop SMT, checked by the CPUs that went offline."""

import re
from collections.abc import Iterator

from twinbench.mitigations.observation import Observation
from twinbench.mitigations.switches import Request
from twinbench.plan.model import Arm
from twinbench.plan.smt import may_stop_smt
from twinbench.verify.outcomes import Caveat, Checked, CheckResult, Problem, Unchecked
from twinbench.verify.siblings import how_to_get_siblings

_CALL_FOR_IT = ("l1tf", "mds", "tsx_async_abort", "mmio_stale_data", "retbleed")
_SHOULD_HAVE_GONE = re.compile(r"^Mitigation.*SMT vulnerable")
_ONLY_IF_AFFECTED = "Linux stops SMT only for a flaw that calls for it, and it found none."
_FIND_THE_CULPRIT = "Remove whatever brings the sibling threads back online after the boot."


def asks_for_no_smt(request: Request) -> bool:
    return may_stop_smt(request.switch.name, request.value)


def check_smt(request: Request, arm: Arm, seen: Observation) -> Iterator[CheckResult]:
    """`arm.vcpus` is the number of CPUs that the machine has while SMT is on."""
    plain = request.switch.name == "nosmt"
    if arm.virt == "metal" or arm.vcpus is None:  # a share of the host, which is checked whole
        if plain:
            yield Checked(request.text) if seen.threads == 1 else Unchecked(request.text)
    elif seen.vcpus < arm.vcpus and not _has_siblings(seen):
        yield Checked(request.text if plain else "SMT off")
    elif plain:
        yield explain_same_threads(request.text, request, seen)
    elif file := _find_unmet(request, seen):
        reason = f"SMT is still on: {file} says '{seen.vulnerabilities[file]}'."
        yield Problem(setting=request.text, reason=reason, fix=_FIND_THE_CULPRIT)
    else:
        cause = _ONLY_IF_AFFECTED if _has_siblings(seen) else "There are no sibling threads."
        yield Caveat(f"{request.text} took no CPU offline, so losing SMT is not measured. {cause}")


def explain_same_threads(setting: str, request: Request, seen: Observation) -> Problem:
    if not _has_siblings(seen):
        reason = "It took no further CPU offline: the machine has no sibling threads."
        fix = how_to_get_siblings(seen)
        if seen.virt != "metal":
            fix += " To measure the host without SMT, use `host_cmdline` on the appliance."
    elif request.switch.name == "nosmt":
        reason, fix = "SMT is still on.", _FIND_THE_CULPRIT
    else:
        reason, fix = f"SMT is still on. {_ONLY_IF_AFFECTED}", "To stop it anyway, write nosmt."
    return Problem(setting=setting, reason=reason, fix=fix)


def _has_siblings(seen: Observation) -> bool:
    return (seen.threads or 1) > 1


def _find_unmet(request: Request, seen: Observation) -> str | None:
    files = [request.switch.file] if request.switch.file else _CALL_FOR_IT
    return next(
        (x for x in files if _SHOULD_HAVE_GONE.match(seen.vulnerabilities.get(x, ""))), None
    )
