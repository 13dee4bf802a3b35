"""The published study that a plan repeats: context, and never an expectation."""

from collections.abc import Iterator, Sequence

from twinbench.analysis.published import Beside, set_beside
from twinbench.analysis.result import Result
from twinbench.report.blocks import Block, Bullets, Cell, Facts, Line, Paragraph, Table
from twinbench.report.published import name_reading, word_count, word_outcome, word_reading
from twinbench.text import list_words

TITLE = "Published figures, as context"

_MOST_LISTED = 3  # of a figure's points; of more, only the two ends are shown
_CONTEXT = (
    "The published figures are no expectation, and each verdict is about this run's arms alone. "
    "Ranges are 95% intervals."
)
_TERMS = {
    "time": "'time' is the time for the same work: 20% less throughput is 25% more time.",
    "spread": "'spread' is the standard deviation of the change between rounds.",
    "count": "A count by estimate allows nothing for noise; the verdicts do.",
}


def write(result: Result) -> Iterator[Block]:
    if not (study := result.spec.plan.study):
        return
    terms = {"It found, on other hardware and kernels": study.found, "Here": study.stand_ins}
    yield Facts({term: text for term, text in terms.items() if text}, "The study", study.by)
    if not (found := set_beside(result)):
        return
    notes = list(dict.fromkeys(filter(None, map(_word_note, found))))
    margin = result.spec.plan.stop.margin
    lines = [line for each in found for line in _list_lines(each, notes, margin)]
    yield Table(["Figure", "Published", "This run", "Verdict"], lines)
    if notes:
        yield Bullets([f"[{number}] {note}" for number, note in enumerate(notes, 1)])
    if labels := [label.name for label in result.labels]:
        named = list_words(f"'{name}'" for name in dict.fromkeys(labels))
        yield Paragraph(f"This run is labelled {named}, so none of its figures is comparable.")
    used = {each.figure.terms for each in found if each.readings}
    yield Paragraph(" ".join([_CONTEXT, *(_TERMS[x] for x in _TERMS if x in used)]), "note")


def _word_note(beside: Beside) -> str:
    figure = beside.figure
    if figure.not_measured:
        return f"Not measured: {figure.not_measured}"
    return figure.not_comparable and f"Not comparable: {figure.not_comparable}"


def _list_lines(beside: Beside, notes: Sequence[str], margin: float) -> Iterator[Line]:
    figure, readings, missing = beside
    mark = f"[{notes.index(note) + 1}]" if (note := _word_note(beside)) else ""
    published = Cell(figure.found, figure.not_comparable and f"not comparable {mark}")
    if missing:
        why, _, arms = missing.partition(": ")
        ours = Cell(f"{why} {mark}" if figure.not_measured else why, arms)
        yield Line([figure.name, published, ours, ""])
    elif figure.terms == "count":
        count, tally = word_count(beside, margin)
        yield Line([figure.name, published, count, ""])
        yield from (Line([Cell("- by interval", tone="inner"), "", each, ""]) for each in tally)
    elif len(readings) == 1:
        ours = word_reading(figure, readings[0])
        yield Line([figure.name, published, ours, word_outcome(readings[0])])
    else:
        listed, summary = readings, ""
        if len(readings) > _MOST_LISTED:
            least, *_, most = sorted(readings, key=lambda each: each.change or 0)
            listed, summary = [least, most], f"both ends of {len(readings)} points"
        yield Line([figure.name, published, summary, ""])
        for each in listed:
            name = Cell(f"- {name_reading(each, readings)}", tone="inner")
            yield Line([name, "", word_reading(figure, each), word_outcome(each)])
