"""The mitigations that a guest or its host pays for, as the items of a bill."""

from collections.abc import Iterator, Sequence

from twinbench.mitigations.bill_groups import IN_GUESTS, ON_HOSTS, SPLIT_PAGES, Group
from twinbench.mitigations.exposure import Exposure, find_exposures, find_guest_exposures
from twinbench.mitigations.idle import why_idle
from twinbench.mitigations.observation import Observation
from twinbench.mitigations.states import classify
from twinbench.mitigations.switches import SWITCHES, isolates
from twinbench.plan.model import Bill, BillItem, Unswitchable
from twinbench.text import one_line

_ON_REQUEST = (
    "Only a process that asks for it pays. To price it for all, compare the default with "
    "spec_store_bypass_disable=on."
)
_IN_GUESTS = {
    "l1tf": "PTE inversion has no switch, and cache flushes are up to the host.",
    "itlb_multihit": "It concerns only a kernel that runs guests of its own.",
    **dict.fromkeys(("srbds", "gather_data_sampling"), "It is in the host's microcode."),
}
_THE_HOST = Unswitchable(
    name="The host's mitigations",
    reason="The microcode, SMT and the host's work on each entry to a guest and exit from it are "
    "the same in every arm.",
)


def draw_up_bill(seen: Observation, on_host: bool = False) -> Bill:
    """From a kernel that booted with its defaults: a guest's, or that of a host with KVM."""
    groups = {
        group: active
        for group in (ON_HOSTS if on_host else IN_GUESTS)
        if (active := [name for name in group.switches if _is_active(group, name, seen)])
        and not all(name in SWITCHES and why_idle(name, seen, on_host) for name in active)
    }
    items = [_item(group, active, seen) for group, active in groups.items()]
    if len(items) > 1:
        items = [
            item if group.in_microcode else item.changed(alone_on=_alone_on(group, item, items))
            for group, item in zip(groups, items, strict=True)
        ]
    billed = {file for item in items for file in item.files}
    rest = {
        each: _why_not(each, seen, each.key in billed, on_host)
        for each in find_guest_exposures(seen)
        if each.key in seen.vulnerabilities
    }
    bill = Bill(
        side="host" if on_host else "guest",
        items=tuple(items),
        unswitchable=(*_list_unswitchable(rest), *([] if on_host else [_THE_HOST])),
    )
    # mitigations=off may also remove what no item stands for, which each would be charged with.
    unknown = any(each.key not in _KNOWN_FILES and why for each, why in rest.items())
    return bill.changed(floor="lines-off") if unknown and len(items) > 1 else bill


def expect_in_guest(host: Observation) -> Observation:
    """A guest has the host's CPU, but its own defaults and none of the host's duties."""
    lines = dict(host.vulnerabilities)
    for file in {_file_of(name) for group in IN_GUESTS for name in group.switches} - _BY_VENDOR:
        line = lines.get(file, "")
        if classify(file, line) == "off" or "XEN PV" in line:
            lines[file] = "Mitigation: PTI" if file == "meltdown" else "Mitigation: its default"
    flags = tuple(flag for flag in host.cpu_flags if flag != "pti")
    lines.pop("vmscape", None)
    return host.changed(virt="kvm", cpu_flags=flags, vulnerabilities=lines)


def _file_of(name: str) -> str:
    return "itlb_multihit" if name == SPLIT_PAGES else SWITCHES[name].file


_KNOWN_FILES = {_file_of(name) for group in ON_HOSTS for name in group.switches}
_BY_VENDOR = {"retbleed", "spec_store_bypass"}  # `Vulnerable` does not say what a default would be


def _is_active(group: Group, name: str, seen: Observation) -> bool:
    if name == SPLIT_PAGES:  # `VMX disabled` says only that no guest was running
        line = seen.vulnerabilities.get("itlb_multihit", "")
        return line.endswith(("Split huge pages", "VMX disabled"))
    switch = SWITCHES[name]
    reading = switch.read(seen)
    if name == "pti":
        return isolates(seen)
    if name == "retbleed":  # on Intel it rests on Spectre v2's defence, and on AMD it has its own
        shared = any(word in reading for word in ("IBRS", "Stuffing"))
        if shared != ("spectre_v2" in group.switches):
            return False
    if name == "vmscape" and reading.endswith("on VMEXIT") != ("retbleed" in group.switches):
        return False
    if name == "l1tf" and "VMX" not in reading:
        return False
    return switch.state(seen) == "on" and not reading.endswith(("prctl", "(locked)"))


def _item(group: Group, active: Sequence[str], seen: Observation) -> BillItem:
    files = dict.fromkeys(map(_file_of, active))
    flaws = [each for each in find_exposures(seen.vulnerabilities) if each.key in (*files, *active)]
    return BillItem(
        arm=f"no-{group.name}",
        title=group.title,
        switch=" ".join(name if name.startswith("no") else f"{name}=off" for name in active),
        attack=group.attack,
        flaws=tuple(each.full_name for each in flaws),
        files=tuple(files),
    )


def _alone_on(group: Group, item: BillItem, items: Sequence[BillItem]) -> str:
    """Of two items, each is alone on where the other is off."""
    others = [each for each in items if each != item]
    return others[0].arm if len(others) == 1 else f"only-{group.name}"


def _list_unswitchable(reasons: dict[Exposure, str | None]) -> Iterator[Unswitchable]:
    for each, reason in reasons.items():
        if reason:
            name, text = one_line(each.full_name), one_line(each.text)
            yield Unswitchable(name=name, reason=one_line(reason), text=text)


def _why_not(flaw: Exposure, seen: Observation, billed: bool, on_host: bool) -> str | None:
    state = classify(flaw.key, flaw.text)
    if billed:
        compiled = flaw.key == "spectre_v1"
        return "Its pointer sanitization is compiled into the kernel." if compiled else None
    if flaw.protection == "up to the host" and not on_host:
        return "Only the host can tell whether the CPU is affected, and only the host pays."
    if state in ("off", "not-affected"):
        return None
    if flaw.key in _IN_GUESTS and not on_host:
        return _IN_GUESTS[flaw.key]
    name = next((name for name, switch in SWITCHES.items() if switch.file == flaw.key), None)
    if idle := name and why_idle(name, seen, on_host):
        return idle.reason
    reasons = {
        "XEN PV": "Xen isolates PV guests itself, by its own xpti=.",
        "TSX disabled": "This kernel is not offered the feature at fault, or has turned it off.",
        "SMT disabled": "It needs no defence while this kernel has no sibling threads.",
        "via prctl": _ON_REQUEST,
        "(locked)": "The firmware has locked it on.",
        "PTE Inversion": "PTE inversion has no switch, and this host flushes no cache for guests.",
        "VMX unsupported": "This host runs no guests with VMX.",
    }
    if known := next((why for sign, why in reasons.items() if sign in flaw.text), None):
        return known
    if state == "unknown":
        return "This kernel cannot tell what is done about it."
    return "twinbench knows no switch for it. If mitigations=off covers it, it is unexplained."
