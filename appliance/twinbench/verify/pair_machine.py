"""Two arms asked to differ in type, kernel, size or CPU must be seen to."""

from collections.abc import Iterator

from twinbench.mitigations.xen_log import read_xpti
from twinbench.plan.model import Cpu
from twinbench.text import plural
from twinbench.verify.cpu import can_see, flag_for
from twinbench.verify.machine import format_memory
from twinbench.verify.outcomes import ArmSeen, Problem, against

# The least share of a requested difference in memory that must show in MemTotal.
_MEMORY_SHARE = 0.25


def compare_machines(control: ArmSeen, arm: ArmSeen) -> Iterator[Problem]:
    ours, theirs, a, b = control.asked, arm.asked, control.seen, arm.seen
    if ours.virt != theirs.virt and a.virt == b.virt:
        yield Problem(
            setting=f"virt: {against(ours.virt, theirs.virt)}",
            reason=f"Both guests report their type as {a.virt}.",
            fix="Run `twinbench doctor` to see which types this host can run.",
        )
    if ours.kernel != theirs.kernel and (a.kernel, a.kernel_build) == (b.kernel, b.kernel_build):
        yield Problem(
            setting=f"kernel: {against(ours.kernel, theirs.kernel)}",
            reason=f"Both guests run the same build of {a.kernel}.",
            fix="Choose two from `twinbench kernels`, or give your own build a LOCALVERSION.",
        )
    if ours.vcpus != theirs.vcpus and a.vcpus == b.vcpus:
        yield Problem(
            setting=f"vcpus: {against(ours.vcpus, theirs.vcpus)}",
            reason=f"Both guests have {plural(a.vcpus, 'CPU')} online.",
            fix="Remove any word of cmdline that limits CPUs, such as maxcpus=.",
        )
    if (ours.threads or 1) != (theirs.threads or 1) and a.threads and a.threads == b.threads:
        yield Problem(
            setting=f"threads: {against(ours.threads, theirs.threads)}",
            reason=f"Both guests see {plural(a.threads, 'thread')} to a core.",
            fix="Remove any word of cmdline that switches SMT off.",
        )
    if ours.memory and theirs.memory and ours.memory != theirs.memory and a.memory and b.memory:
        share = (b.memory - a.memory) / (theirs.memory - ours.memory)
        if share < _MEMORY_SHARE:
            sizes = format_memory(ours.memory), format_memory(theirs.memory)
            yield Problem(
                setting=f"memory: {against(*sizes)}",
                reason=f"The guests have {format_memory(a.memory)} and {format_memory(b.memory)}.",
                fix="Choose sizes further apart, and remove any mem= from cmdline.",
            )
    yield from _compare_models(control, arm)
    yield from _compare_features(control, arm)


def _compare_models(control: ArmSeen, arm: ArmSeen) -> Iterator[Problem]:
    models = control.asked.cpu.model, arm.asked.cpu.model
    # Set aside the flags that the arms' other settings account for.
    own = {"pti", *_wanted_flags(control.asked.cpu), *_wanted_flags(arm.asked.cpu)}
    first, second = (
        (side.seen.cpu_model, set(side.seen.cpu_flags) - own, set(side.seen.cpu_bugs))
        for side in (control, arm)
    )
    if models[0] != models[1] and first == second:
        yield Problem(
            setting=f"cpu.model: {against(*models)}",
            reason="Both guests see the same CPU, with the same flags.",
            fix="Choose models that differ in features this host can offer.",
        )


def _compare_features(control: ArmSeen, arm: ArmSeen) -> Iterator[Problem]:
    if control.asked.cpu.model != arm.asked.cpu.model:
        return  # adding and masking is how two models are made to match
    ours, theirs = _wanted_flags(control.asked.cpu), _wanted_flags(arm.asked.cpu)
    for flag in ours | theirs:
        present = _has_feature(flag, control)
        if ours.get(flag) == theirs.get(flag) or present is None:
            continue
        if present == _has_feature(flag, arm):
            yield Problem(
                setting=f"cpu: {against(ours.get(flag), theirs.get(flag))}",
                reason=f"{'Both guests have' if present else 'Neither guest has'} {flag}.",
                fix="Mask it in one arm."
                if present
                else "Use a host and a model that have it. Emulation offers no PCID and no "
                "speculation controls.",
            )


def _wanted_flags(cpu: Cpu) -> dict[str, str]:
    added = {flag_for(feature): f"add {flag_for(feature)}" for feature in cpu.add}
    return added | {flag_for(feature): f"mask {flag_for(feature)}" for feature in cpu.mask}


def _has_feature(flag: str, side: ArmSeen) -> bool | None:
    if can_see(flag, side.seen):
        return flag in side.seen.cpu_flags
    xpti = read_xpti(side.seen)
    if xpti and flag in ("pcid", "invpcid") and "pcid" not in side.asked.xen_cmdline:
        return xpti.pcid  # hidden from a PV guest, but Xen uses it on the guest's behalf
    return None
