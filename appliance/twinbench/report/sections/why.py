"""Where the CPU time of each profiled comparison surely changed."""

from collections.abc import Iterator

from twinbench.analysis.call_tree import by_calls, grow_tree
from twinbench.analysis.result import Result
from twinbench.analysis.subsystems import ENTRY
from twinbench.analysis.why import Change, Why
from twinbench.report.blocks import Block, Cell, Figure, Heading, Line, Paragraph, Table
from twinbench.report.charts.flames import draw_flames
from twinbench.report.why import format_bounds, format_time, name_subject, word_cause
from twinbench.stats.figures import format_value
from twinbench.text import plural

TITLE = "Why"

_METHOD = (
    "These figures come from extra boots under a profiler, which count for no verdict. A line is "
    "listed only if it surely changed. The 95% intervals are over boots, and hold for all "
    "lines at once."
)
_WAITING = (
    "More boots may show one. Time spent waiting, for a disk, a lock or the host, is in no profile."
)
_NO_OPERATIONS = "If the workload runs for a fixed time, have it print operations=N."
_OTHER_KERNEL = (
    "The kernels differ, and functions are renamed and inlined between kernels. So a function is "
    "listed only if its subsystem moved with it."
)
_REFILLS = (
    "Entering the kernel can also empty the TLB and the branch predictors. Filling them again "
    "counts for the code that runs next."
)


def write(result: Result) -> Iterator[Block]:
    for label in result.labels if result.why else ():
        if label.name in ("emulated", "nested"):
            yield Paragraph(f"These profiles are {label.name}, as the run is.", "note")
    for why in result.why:
        yield Heading(name_subject(result, why))
        yield from _explain(why)
    if result.why:
        yield Paragraph(_METHOD, "note")


def _explain(why: Why) -> Iterator[Block]:
    cause, pair = word_cause(why), why.comparison
    yield Paragraph(" ".join([cause[0].upper() + cause[1:], *_advise(why)]))
    lines: list[Line | Heading] = [_word_time(why, why.total._replace(name="all CPU time"))]
    lists = {"function": why.functions, "subsystem": why.subsystems, "program": why.programs}
    for kind, found in lists.items():
        if found:
            share = why.share(found)
            lines.append(Heading(f"By {kind}" + (f", {share:z.0%} of the change" if share else "")))
            lines += [_word_time(why, line) for line in found]
    header = [f"for each {why.per}", "change", "95% interval", "share"]
    yield Table(header, lines, right=(1, 2, 3))
    before, after = (format_value(x, "us") for x in (why.total.control, why.total.arm))
    notes = [f"In all it is {before} in {pair.control} and {after} in {pair.arm}, over"]
    notes += [f"{plural(why.boots, 'boot')} of each.", _OTHER_KERNEL * why.other_kernel]
    notes.append(
        _REFILLS * any(x.name == ENTRY and bool(why.subsystems[1:]) for x in why.subsystems)
    )
    yield Paragraph(" ".join(filter(None, notes)), "note")
    if why.counters:
        header = [
            f"events for each {why.per}",
            pair.control,
            pair.arm,
            "95% interval of the change",
        ]
        yield Table(header, list(map(_word_count, why.counters)), right=(1, 2, 3))
    if flames := draw_flames(grow_tree(why, by_calls)):
        yield Figure("flames", {"flames": flames, "arm": pair.arm}, [])


def _advise(why: Why) -> list[str]:
    return [] if why.total.is_sure else [_WAITING, *[_NO_OPERATIONS] * (why.per == "trial")]


def _word_time(why: Why, line: Change) -> Line:
    share, is_obvious = why.share([line]), line.name.startswith(line.subsystem or "")
    name = Cell(line.name, "" if is_obvious else line.subsystem or "")
    change = Cell(format_time(line.change), tone=_tone(line))
    return Line([name, change, format_bounds(line), "" if share is None else f"{share:z.0%}"])


def _word_count(line: Change) -> Line:
    name = line.name.replace("_", " ").replace("tlb", "TLB").replace("vm ", "VM ")
    bounds = (
        " to ".join(f"{x:+,.3g}" for x in line.interval) if line.interval else "no interval yet"
    )
    values = (format_value(each, "") for each in (line.control, line.arm))
    return Line([name, *values, Cell(bounds, tone=_tone(line))])


def _tone(line: Change) -> str:
    return ("worse" if line.change > 0 else "better") * line.is_sure
