"""The published study that a plan repeats: context, and never an expectation."""

from collections.abc import Iterator

from twinbench.analysis.result import Result
from twinbench.report.blocks import Block, Facts

TITLE = "Published figures, as context"


def write(result: Result) -> Iterator[Block]:
    if study := result.spec.plan.study:
        terms = {"It found, on other hardware and kernels": study.found, "Here": study.stand_ins}
        yield Facts({term: text for term, text in terms.items() if text}, "The study", study.by)
