"""A bill's first step: finding out which mitigations a guest uses, and which its host does."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from twinbench.campaigns.bill import find_bill, find_host_bill, observe_host, plan_for_bill
from twinbench.errors import InputError, RefusedError
from twinbench.mitigations.bill import draw_up_bill, expect_in_guest
from twinbench.model.host import HostFacts, Survey
from twinbench.model.image import ImageDefinition
from twinbench.model.requests import PlanFile, RunOptions
from twinbench.plan.model import Bill, Unswitchable
from twinbench.plan.units import format_duration
from twinbench.planning.proposal import Proposal, propose
from twinbench.progress import Progress, Update
from twinbench.service.building import build_guest
from twinbench.service.probing import open_lone_machine

Side = Literal["guest", "host", "both"]

_BY_REBOOTS = (
    "`twinbench bill --side host` prices them in a run of its own, which reboots the host."
)
_UNDER_XEN = (
    "Under Xen the host's mitigations are Xen's own, and the bill has no lines for those.",
    'Price them on the appliance, with a Xen arm (`virt`) that has xen_cmdline = "spec-ctrl=no".',
)
_SMT = "SMT off"
_ONE_THREAD = ("kernel", "memory")  # the areas of the micro-benchmarks
_NO_SMT_LINE = Unswitchable(
    name=_SMT,
    reason="These workloads keep one thread busy, so they cannot show what the loss of sibling "
    "threads costs. Add one that fills the guest, such as bind or linux-compile.",
)


class Bills(NamedTuple):
    """Two runs, so that the guest's arms take turns trial by trial and need no reboot."""

    guest: PlanFile  # its bill may have no items
    host: PlanFile | None  # where the host can reboot, and has something to price


class ExpectedLine(NamedTuple):
    title: str
    switch: str
    where: str  # guest or host
    note: str


def expect_bill(facts: HostFacts, can_reboot: bool) -> list[ExpectedLine]:
    """A forecast from the host's own listing. The real bill asks a guest, which may differ."""
    guest = draw_up_bill(expect_in_guest(observe_host(facts)))
    lines = [ExpectedLine(item.title, item.switch, "guest", "") for item in guest.items]
    if "hypervisor" in (facts.cpu_flags or ()) and facts.virtualized is False:  # Xen's dom0
        return [*lines, ExpectedLine("Xen's mitigations", "spec-ctrl=no", "host", _UNDER_XEN[0])]
    note = "The host's lines take reboots" + (
        ", in a run of their own." if can_reboot else ", so only the appliance can price them."
    )
    host = [(item.title, item.switch) for item in find_host_bill(facts, guest, False).items]
    host += [(_SMT, "nosmt")] * bool(facts.smt)
    return lines + [ExpectedLine(title, switch, "host", note) for title, switch in host]


def prepare_bill(
    workloads: Sequence[str],
    options: RunOptions,
    progress: Progress,
    checkpoint: Callable[[], None] = lambda: None,
    build: Callable[[ImageDefinition, Progress], object] = build_guest,
    side: Side | None = None,
) -> Bills:
    """`checkpoint` may raise, to give up. A `side` that this host cannot price is refused."""
    if len(options.uris) > 1:
        raise InputError(
            "A bill is for one host, since each has its own mitigations.",
            "Start one for each with --detach, then give them to `twinbench report` together.",
        )
    uri = next(iter(options.uris), None)
    # The smallest bill, so that a wrong workload or an unfit host shows before anything boots.
    proposal = propose(plan_for_bill(Bill(), workloads), options, uri)
    obstacle = _why_no_host_bill(proposal.survey)
    if obstacle and side in ("host", "both"):
        raise RefusedError(f"The host's mitigations cannot be priced. {obstacle[0]}", obstacle[1])
    if proposal.host.machines:  # it has told already, and arms are that machine itself
        guest = find_bill(observe_host(proposal.survey.facts))
    else:
        if not proposal.specify("", ()).built:
            build(proposal.image, progress)
        with open_lone_machine(proposal, Bill().default, progress, checkpoint) as machine:
            progress(Update("Booting a guest to see which mitigations are active"))
            machine.start()
            guest = find_bill(machine.finish_boot())
    host = _find_host_bill(proposal, guest)
    guest = guest.changed(
        host_items=tuple(item.changed(alone_on=None) for item in host.items),
        host_advice="" if proposal.host.machines else " ".join(obstacle or [_BY_REBOOTS]),
    )
    priced = host.items and not obstacle
    return Bills(
        plan_for_bill(guest, workloads), plan_for_bill(host, workloads) if priced else None
    )


def share_budget(guest: PlanFile, options: RunOptions) -> tuple[RunOptions, RunOptions]:
    """The guest's and the host's. The guest gets what it should need of a deadline, up to half."""
    if not options.seconds:
        return options, options
    outlook = _propose(guest, options._replace(seconds=None)).outlook
    share = min(outlook.usual_rounds * outlook.round_seconds, options.seconds / 2)
    return options._replace(seconds=share), options._replace(seconds=options.seconds - share)


def describe_reboots(host: PlanFile, options: RunOptions) -> str:
    proposal = _propose(host, options)
    outlook = proposal.outlook
    count, seconds = len(proposal.plan.arms) * outlook.most_rounds, round(outlook.most_seconds)
    return f"reboots the host up to {count} times, in about {format_duration(seconds)}"


def _propose(plan_file: PlanFile, options: RunOptions) -> Proposal:
    return propose(plan_file, options, next(iter(options.uris), None))


def _why_no_host_bill(survey: Survey) -> tuple[str, str] | None:
    """The cause and the next step."""
    if survey.accelerator == "ssh":
        return (
            "Arms run on that machine itself, in no guest.",
            "Leave --side out, to price its own.",
        )
    if survey.accelerator == "xen":
        return _UNDER_XEN
    if survey.accelerator == "qemu":
        return "Emulated guests meet none of the host's work for KVM.", "Use a host with KVM."
    if obstacle := survey.why_no_reboots:
        return f"Pricing them takes reboots. {obstacle[0]}", obstacle[1]
    return None


def _find_host_bill(proposal: Proposal, guest: Bill) -> Bill:
    survey = proposal.survey
    if survey.accelerator != "kvm":
        return Bill(side="host")
    has_smt = any(len(core.cpus) > 1 for core in survey.cores)
    shows = any(point.definition.area not in _ONE_THREAD for point in proposal.points)
    bill = find_host_bill(survey.facts, guest, has_smt and shows)
    unshown = [_NO_SMT_LINE] * (has_smt and not shows)
    return bill.changed(unswitchable=(*bill.unswitchable, *unshown))
