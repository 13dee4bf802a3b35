"""The plans of a mitigation bill, from what a guest and its host turn out to use."""

from collections.abc import Sequence
from dataclasses import replace

from twinbench.errors import RefusedError
from twinbench.mitigations.bill import draw_up_bill
from twinbench.mitigations.observation import Observation
from twinbench.model.host import HostFacts
from twinbench.model.requests import PlanFile
from twinbench.plan.model import Bill
from twinbench.stats.judge import ROUNDS_TO_REASSURE
from twinbench.text import one_line

_ALL_OFF = "mitigations=off"


def find_bill(seen: Observation) -> Bill:
    if not seen.vulnerabilities:
        raise RefusedError(
            f"Linux {one_line(seen.kernel)} in the guest does not say which mitigations it uses.",
            "Build the image again: twinbench build guest --refresh",
        )
    return draw_up_bill(seen)


def observe_host(facts: HostFacts) -> Observation:
    return Observation(
        kernel=facts.kernel or "",
        cmdline=facts.cmdline or "",
        virt="kvm" if facts.virtualized else "metal",
        cpu_flags=facts.cpu_flags or (),
        vulnerabilities=facts.vulnerabilities or {},
    )


def find_host_bill(facts: HostFacts, guest: Bill, with_smt: bool) -> Bill:
    """Of a host with KVM."""
    bill = draw_up_bill(observe_host(facts), on_host=True)
    return bill.changed(
        both_off="both-off" if bill.items and guest.items else None,
        no_smt="nosmt" if with_smt else None,
    )


def plan_for_bill(bill: Bill, workloads: Sequence[str]) -> PlanFile:
    """The arm with more protection is set against the one with less, so every change is a cost."""
    words = {bill.all_off: _ALL_OFF, bill.default: ""} | {x.arm: x.switch for x in bill.items}
    compare = [[arm, bill.default] for arm in (*(x.arm for x in bill.items), bill.all_off)]
    if bill.floor != bill.all_off:
        words[bill.floor] = " ".join(item.switch for item in bill.items)
        compare.append([bill.floor, bill.default])
    for item in bill.items:
        if item.alone_on:  # most kernels let mitigations=off override a switch that says `on`
            words[item.alone_on] = " ".join(x.switch for x in bill.items if x != item)
            compare.append([bill.floor, item.alone_on])
    if bill.no_smt:
        words[bill.no_smt] = "nosmt"
        compare.append([bill.default, bill.no_smt])
    key = "host_cmdline" if bill.side == "host" else "cmdline"
    arms = {arm: {key: line} if line else {} for arm, line in words.items()}
    if bill.both_off:
        arms[bill.both_off] = {"host_cmdline": _ALL_OFF, "cmdline": _ALL_OFF}
        compare.append([bill.both_off, bill.default])
    document: dict[str, object] = {
        "title": "What does each mitigation cost?",
        "workloads": list(workloads),
        "compare": compare,
        "arms": arms,
    }
    if bill.side == "host":
        document["title"] = "What does each of the host's mitigations cost its guests?"
        # Left to itself, one noisy line could have the host reboot a thousand times.
        document["stop"] = {"max_rounds": ROUNDS_TO_REASSURE}
    made = PlanFile.made("bill", document)
    return replace(made, plan=made.plan.changed(bill=bill))
