"""The command that made the run, and what else it takes to make it again."""

from collections.abc import Iterator

from twinbench.analysis.result import Result
from twinbench.model.spec import Spec
from twinbench.plan.ssh_address import name_machine
from twinbench.report.blocks import Block, Code, Facts, Fold, Paragraph
from twinbench.report.wording import format_command
from twinbench.text import list_words, plural

TITLE = "Reproduce"

_METHOD = (
    "The 95% intervals are over rounds. They hold for all comparisons with a verdict at once, and "
    "however often one looks."
)


def write(result: Result) -> Iterator[Block]:
    spec = result.spec
    yield Code(format_command(spec))
    terms = {"made with": f"twinbench {spec.version}"}
    if built := spec.built:
        terms["image"] = f"{built.image.name}, from inputs {built.image.inputs[:16]}"
    if own := [point.workload for point in spec.points if point.definition.image == "machine"]:
        terms["with the machine's own software"] = list_words(own)
    if spec.host:
        terms["order of trials"] = f"from seed {spec.measured.seed}; a new run draws its own"
    if sized := [point for point in spec.points if point.sized_by == "pilot"]:
        terms["trials an arm, by pilot"] = "; ".join(
            f"{point.label}: {point.sizing.trials} of {point.sizing.seconds:g} s" for point in sized
        )
    if actions := [event.text for event in result.events if event.kind == "action"]:
        terms[plural(len(actions), "later action")] = " ".join(actions)
    yield Facts(terms)
    if not result.imported:
        yield Paragraph(f"{_describe_round(spec)} {_METHOD}", "note")
        yield Fold(f"The plan: {spec.plan.source}", [Code(spec.plan_text.strip())])


def _describe_round(spec: Spec) -> str:
    """The command stays as it was typed: leave to reboot is for whoever runs it to give."""
    if not spec.on_machines:
        return "Each round boots every arm afresh."
    if rebooted := spec.measured.host.rebooted:
        return (
            f"Each round reboots {list_words(map(name_machine, rebooted))} for every arm, which "
            "takes --allow-reboot or a yes when twinbench asks."
        )
    return "Each round starts every arm afresh, and reboots nothing."
