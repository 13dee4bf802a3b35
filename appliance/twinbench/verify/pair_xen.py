"""Each of Xen's options on which two arms were asked to differ must show in Xen's log."""

from collections.abc import Iterator

from twinbench.mitigations.xen_log import Xpti, count_parked, read_summary, read_xpti
from twinbench.plan.model import Arm
from twinbench.verify.outcomes import ArmSeen, Problem, against
from twinbench.verify.xen import SETTING_MARKS
from twinbench.verify.xen_options import XenOptions, read_options, written

_HARDWARE_ASSISTED = ("xen-hvm", "xen-pvh")
# The spec-ctrl= items that leave a trace in the log's summary.
_LOGGED = {
    *SETTING_MARKS,
    *("", "xen", "pv", "hvm", "bti-thunk", "bhb-seq", "bhb-entry", "ibpb-entry"),
    *("msr-sc", "rsb", "verw", "md-clear", "eager-fpu"),
}


def find_pv_only_options(control: Arm, arm: Arm) -> Iterator[Problem]:
    """xpti= and pcid= differing between two guests that neither applies to."""
    if control.virt not in _HARDWARE_ASSISTED or arm.virt not in _HARDWARE_ASSISTED:
        return
    ours, theirs = read_options(control.xen_cmdline), read_options(arm.xen_cmdline)
    if ours.xpti != theirs.xpti:
        yield Problem(
            setting=_setting(control, arm, "xpti"),
            reason="xpti applies to PV guests only. HVM and PVH guests isolate themselves.",
            fix='Set cmdline to "pti=off" and "pti=on" instead.',
        )
    if ours.pcid != theirs.pcid:
        yield Problem(
            setting=_setting(control, arm, "pcid"),
            reason="Xen's pcid applies to PV guests only. HVM and PVH guests manage their own.",
            fix='Put "nopcid" in one arm\'s cmdline instead.',
        )


def compare_xen(control: ArmSeen, arm: ArmSeen) -> Iterator[Problem]:
    yield from find_pv_only_options(control.asked, arm.asked)
    ours, theirs = read_options(control.asked.xen_cmdline), read_options(arm.asked.xen_cmdline)
    first, second = read_xpti(control.seen), read_xpti(arm.seen)
    if first and second and control.seen.virt == arm.seen.virt == "xen-pv":
        # spec-ctrl=no takes XPTI with it, so beside it xpti= may be there to keep XPTI equal.
        same_overall = ours.spec_ctrl.get("") == theirs.spec_ctrl.get("")
        if ours.xpti != theirs.xpti and first.text == second.text and same_overall:
            yield Problem(
                setting=_setting(control.asked, arm.asked, "xpti"),
                reason=f"In both arms XPTI is '{first.text}'. By default it is on only where "
                "Meltdown affects the CPU.",
                fix="Compare xpti=false with xpti=true.",
            )
        if ours.pcid != theirs.pcid and (cause := _same_pcid(ours, first, theirs, second)):
            yield Problem(
                setting=_setting(control.asked, arm.asked, "pcid"),
                reason=cause,
                fix="Compare pcid=false with pcid=true, on a host with PCID and INVPCID.",
            )
    parked = count_parked(control.seen)
    if ours.smt != theirs.smt and parked is not None and parked == count_parked(arm.seen):
        yield Problem(
            setting=_setting(control.asked, arm.asked, "smt"),
            reason="Xen has the same CPUs online in both arms.",
            fix="Compare smt=0 with smt=1, on a Xen host that has SMT.",
        )
    items = {key for key, _ in ours.spec_ctrl.items() ^ theirs.spec_ctrl.items()}
    summary = read_summary(control.seen)
    if items & _LOGGED and summary and summary == read_summary(arm.seen):
        yield Problem(
            setting=_setting(control.asked, arm.asked, "spec_ctrl"),
            reason="Xen's log shows the same mitigations in both arms.",
            fix="Choose a control that Xen uses on this CPU: `xl dmesg` lists them.",
        )


def _same_pcid(ours: XenOptions, first: Xpti, theirs: XenOptions, second: Xpti) -> str | None:
    if (ours.pcid_with_xpti or theirs.pcid_with_xpti) and not (first.pcid or second.pcid):
        return "Xen runs without PCID in both arms: its CPU lacks PCID or INVPCID."
    if ours.uses_pcid(first.domu) == theirs.uses_pcid(second.domu):
        return "Both guests get the same use of PCID. By default Xen uses it only with XPTI."
    return None


def _setting(control: Arm, arm: Arm, name: str) -> str:
    return against(written(control.xen_cmdline, name), written(arm.xen_cmdline, name))
