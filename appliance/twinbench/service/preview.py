"""A plan as its hosts would run it, for `check` and for the TUI's start dialog."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from twinbench.analysis.hiding import hide_in_point
from twinbench.build.containers import container_folder
from twinbench.build.image import find_image
from twinbench.machines.local_queue import name_queue, read_queue
from twinbench.model.placement import Placement
from twinbench.plan.copies import describe_neighbours
from twinbench.plan.hidden import Hidden
from twinbench.plan.model import Arm
from twinbench.plan.ssh_address import name_machine
from twinbench.plan.units import format_duration, format_size
from twinbench.planning.budget import describe_outlook
from twinbench.planning.proposal import Proposal
from twinbench.report.placement_map import draw_host
from twinbench.service.billing import ExpectedLine, expect_bill
from twinbench.service.proposing import Offer
from twinbench.stats.figures import as_percent
from twinbench.stats.interval import FIRST_INTERVAL
from twinbench.text import columns, plural


def describe_offers(offers: Sequence[Offer]) -> dict[str, object]:
    """As JSON."""
    if len(offers) == 1 and (proposal := offers[0].proposal):
        return _describe(proposal)
    return {
        "runs": [
            {"host": name, "uri": uri}
            | (
                _describe(answer) | {"error": None}
                if isinstance(answer, Proposal)
                else {"error": {"message": answer.message, "hint": answer.hint}}
            )
            for name, uri, answer in offers
        ]
    }


def format_offers(offers: Sequence[Offer]) -> str:
    able = {each.name: _format(each.proposal) for each in offers if each.proposal}
    return "\n\n".join(f"On {name}: " * (len(offers) > 1) + text for name, text in able.items())


def summarise_offers(offers: Sequence[Offer]) -> tuple[list[str], list[str]]:
    """A few lines of what `format_offers` says of the first host, and the cautions of all."""
    proposal = _hide_values(next(each.proposal for each in offers if each.proposal))
    plan, points = proposal.plan, proposal.points
    workloads = ", ".join(dict.fromkeys(point.workload for point in points))
    lines = [
        plan.title,
        f"{plural(len(plan.arms), 'arm')}: {', '.join(arm.name for arm in plan.arms)}",
        f"{plural(len(points), 'point')} at scale {proposal.scale}: {workloads}",
        *describe_outlook(proposal.outlook, plan.stop.margin),
    ]
    return lines, [
        f"{name}: " * (len(offers) > 1) + caution
        for name, _, answer in offers
        for caution in (
            _list_cautions(_hide_values(answer))
            if isinstance(answer, Proposal)
            else [answer.message]
        )
    ]


def _list_cautions(proposal: Proposal) -> Iterator[str]:
    host = proposal.host
    if host.why_emulated:
        yield f"EMULATED: {host.why_emulated}"
    if host.nested:
        yield "NESTED: each Xen arm boots its own Xen inside a guest."
    if names := ", ".join(map(name_machine, host.rebooted)):
        most = len(proposal.plan.arms) * proposal.outlook.most_rounds + len(host.rebooted)
        yield f"REBOOTS: {names}, for each arm of each round; up to {most} times."
    if host.driver and host.driver.card:
        speed = host.link_speed(proposal.plan.arms[0])
        link = f"{speed:,} Mbit/s" if speed else "unknown speed"
        source = f"{name_machine(host.driver.uri)}, by its card {host.driver.card.name}"
        yield f"The load comes from {source}, over a link of {link}."
    yield from (f"Warning: {warning}" for warning in proposal.warnings)
    if not proposal.at_hand:
        return
    if not find_image(image := proposal.image.base):
        yield f"Image {image.name} is built first, which takes minutes."
    if not find_image(proposal.image) and (added := proposal.image.added):
        yield f"Debian's packages are fetched first: {', '.join(added)}."
    for container in proposal.containers:
        first = "" if container_folder(container).is_dir() else ", and is fetched first"
        yield f"The image {container.reference} is {container.digest[:19]}{first}."
    if ahead := read_queue(name_queue(host.uri)):
        yield f"It waits for its turn, behind {plural(len(ahead), 'run')}."


def _describe(proposal: Proposal) -> dict[str, object]:
    proposal = _hide_values(proposal)
    plan = proposal.plan
    return {
        "title": plan.title,
        "scale": proposal.scale,
        "emulated": proposal.host.why_emulated is not None,
        "nested": proposal.host.nested,
        "image": proposal.image.name,
        "containers": [each.model_dump() for each in proposal.containers],
        "arms": [arm.model_dump() for arm in plan.arms],
        "driver": proposal.driver and proposal.driver.model_dump(),
        "placement": proposal.host.placement.model_dump(mode="json"),
        "guests": {x.name: proposal.host.placement.count_guests(x)._asdict() for x in plan.arms},
        "reboots": proposal.host.rebooted,
        "comparisons": [pair.model_dump() for pair in plan.comparisons],
        "interactions": [each.model_dump() for each in plan.interactions],
        "points": [
            {
                "workload": point.workload,
                "params": point.params,
                **point.sizing.model_dump(),
                "sized_by": point.sized_by,
            }
            for point in proposal.points
        ],
        "first_interval_round": FIRST_INTERVAL,
        "max_rounds": proposal.budget.rounds,
        "usual_rounds": proposal.outlook.usual_rounds,
        "resolvable_pct": as_percent(proposal.outlook.resolvable),
        "estimated_round_seconds": round(proposal.outlook.round_seconds),
        "estimated_max_seconds": round(proposal.outlook.most_seconds),
        "warnings": proposal.warnings,
        **({} if proposal.at_hand else {"bill": [x._asdict() for x in _expect_bill(proposal)]}),
    }


def _format(proposal: Proposal) -> str:
    proposal = _hide_values(proposal)
    plan = proposal.plan
    arms = [
        [
            arm.name,
            arm.virt,
            str(arm.vcpus),
            format_size(arm.memory) if arm.memory else "all",
            _settings(arm, proposal.host.placement),
        ]
        for arm in plan.arms
    ]
    points = [
        [point.label, str(point.sizing.trials), format_duration(point.sizing.seconds)]
        for point in proposal.points
    ]
    lines = [
        plan.title,
        *[f"For {proposal.host.hostname}, as saved: {proposal.host.cpu_model}"]
        * (not proposal.at_hand),
        "",
        columns([["arm", "virt", "vCPUs", "memory", "settings"], *arms], right=(2, 3)),
        "",
        *draw_host(proposal.host),
        "",
        *(f"Compares {pair.arm} against {pair.control}" for pair in plan.comparisons),
        "",
        columns([["workload", "trials an arm", "each"], *points], right=(1, 2)),
        "",
        f"Scale {proposal.scale}, {plural(len(points), 'point')}, image {proposal.image.name}.",
        *describe_outlook(proposal.outlook, plan.stop.margin),
        *_list_cautions(proposal),
    ]
    if not proposal.at_hand and (bill := _expect_bill(proposal)):
        lines += ["", "By this host's own listing, `twinbench bill` should have these lines:"]
        rows = [[line.where, line.title, line.switch] for line in bill]
        lines += [columns([["in the", "line", "switch"], *rows])]
        lines += dict.fromkeys(line.note for line in bill if line.note)
    return "\n".join(lines)


def _expect_bill(proposal: Proposal) -> list[ExpectedLine]:
    host = proposal.survey
    known = host.facts.vulnerabilities and not host.why_no_kvm  # an emulated CPU is another
    return expect_bill(host.facts, host.why_no_reboots is None) if known else []


def _hide_values(proposal: Proposal) -> Proposal:
    hidden = Hidden(proposal.plan)
    points = tuple(hide_in_point(point, hidden.in_values) for point in proposal.points)
    return replace(
        proposal,
        plan=hidden.in_plan(proposal.plan),
        points=points,
        warnings=tuple(map(hidden.in_said, proposal.warnings)),
    )


def _settings(arm: Arm, placement: Placement) -> str:
    guests = placement.count_guests(arm)
    named = {
        "machine": arm.machine and name_machine(arm.machine),
        "kernel": arm.kernel,
        "image": arm.image,
        "xen": arm.xen_cmdline,
        "host": arm.host_cmdline,
        "host kernel": arm.host_kernel,
        "microcode": arm.microcode,
        "cpu": arm.cpu.text,
        "threads": arm.virt != "machine" and arm.threads != 1 and arm.threads,
        "huge pages": arm.hugepages and format_size(arm.hugepages),
        "devices": arm.devices == "emulated" and arm.devices,
        "switch": arm.switch,
        "runtime": arm.runtime != "none" and arm.runtime,
        "sysctl": " ".join(f"{name}={value}" for name, value in arm.sysctl.items()),
        "hash key": arm.hash_key and f"{arm.hash_key[:8]}...",
        "copies": arm.copies
        and (f"{guests.copies}, to fill the host" if arm.copies == "fill" else arm.copies),
        "neighbours": arm.neighbours and describe_neighbours(arm.neighbours, guests.neighbours),
        "env": " ".join(arm.env),
        "setup": arm.setup and "yes",
    }
    parts = [arm.cmdline, *(f"{name}: {value}" for name, value in named.items() if value)]
    return "; ".join(filter(None, parts)) or "the defaults"
