"""Which run this is, what its numbers describe, and what it found."""

from collections.abc import Iterator

from twinbench.analysis.capacity.advice import advise
from twinbench.analysis.decision import decide
from twinbench.analysis.impact import count_verdicts
from twinbench.analysis.result import Result
from twinbench.model.spec import Spec
from twinbench.plan.units import format_duration
from twinbench.report.blocks import Block, Code, Decided, Figure, Notice, Paragraph, Title
from twinbench.report.decision import state_decision
from twinbench.report.finding import state_finding
from twinbench.report.machines import introduce, word_speeds
from twinbench.report.wording import format_start
from twinbench.text import plural

TITLE = ""


def write(result: Result) -> Iterator[Block]:
    spec, seconds = result.spec, sum(result.round_seconds)
    took = f" in {format_duration(seconds)}" if seconds else ""
    run = f"Run {spec.id}: {result.status.state}, {plural(result.rounds, 'round')}{took}"
    run += f"; tagged {', '.join(spec.tags)}" * bool(spec.tags)
    yield Title(spec.plan.title, [f"{run}; started {format_start(spec)}", *_list_places(spec)])
    ruling = decide(result)
    yield Decided(ruling.decision, " ".join(state_decision(result, ruling)))
    yield from (Notice(label.name.upper(), label.text) for label in result.labels)
    if failure := result.status.failure:
        yield Code(f"{failure.message}\n{failure.hint or ''}".strip())
    finding = state_finding(result, advise(result))
    yield Paragraph(" ".join(finding.main), "lead")
    if finding.more:
        yield Paragraph(" ".join(finding.more))
    counts = count_verdicts(result.judged_rows)
    listed = ", ".join(f"{count} {verdict}" for verdict, count in counts.items())
    yield Figure("verdicts", counts, [Paragraph(f"Verdicts: {listed}.")])


def _list_places(spec: Spec) -> list[str]:
    if spec.imported:
        return ["Imported trials: twinbench saw neither the host nor the arms"]
    if not (host := spec.host):
        return [f"Host {spec.host_name}: not reached yet"]
    places = [f"Machine {introduce(each)}; scale {spec.scale}" for each in host.machines] or [
        f"Host {host.hostname}: {host.cpu_model}, {host.accelerator}, scale {spec.scale}"
    ]
    if host.driver:
        places.append(f"Driver {introduce(host.driver)}; link {word_speeds(host, spec.plan.arms)}")
    return places
