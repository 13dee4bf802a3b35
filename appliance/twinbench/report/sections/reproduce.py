"""The command that made the run, and what else it takes to make it again."""

from collections.abc import Iterator

from twinbench.analysis.result import Result
from twinbench.report.blocks import Block, Code, Facts, Fold, Paragraph
from twinbench.report.wording import format_command
from twinbench.text import plural

TITLE = "Reproduce"

_METHOD = (
    "Each round boots every arm afresh. The 95% intervals are over rounds. They hold for all "
    "comparisons with a verdict at once, and however often one looks."
)


def write(result: Result) -> Iterator[Block]:
    spec = result.spec
    yield Code(format_command(spec))
    terms = {"made with": f"twinbench {spec.version}"}
    if built := spec.built:
        terms["image"] = f"{built.image.name}, from inputs {built.image.inputs[:16]}"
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
        yield Paragraph(_METHOD, "note")
        yield Fold(f"The plan: {spec.plan.source}", [Code(spec.plan_text.strip())])
