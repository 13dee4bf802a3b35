"""A calibration in words."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from twinbench.analysis.calibration import Effort, KnownRun, PlantedTally, Tally, count_runs
from twinbench.plan.units import format_duration
from twinbench.report.as_text import join_sections
from twinbench.report.blocks import Block, Bullets, Line, Notice, Paragraph, Section, Table, Title
from twinbench.report.machines import name_runtime
from twinbench.stats.calibration import AA_ROUNDS, USUAL_THRESHOLD, count_usual_alarms
from twinbench.stats.figures import format_change, format_interval, format_share
from twinbench.text import list_words, one_line, plural

USUAL_METHOD = (
    "The usual method (one boot each, A then B) is emulated from a single round: A's mean over "
    "the first half of its trials against B's mean over the second half, with a difference over "
    f"{format_share(USUAL_THRESHOLD)} called significant."
)


def render(tally: Tally, others: Sequence[Path]) -> str:
    sections = [
        Section("opening", "", list(_opening(tally, others))),
        Section("identical", "A/A runs", list(_identical(tally))),
        *(
            Section("planted", f"Planted {each.effect:.0%}", list(_planted(tally, each)))
            for each in tally.planted
        ),
    ]
    if problems := [f"{run.name}: {run.problem}" for run in tally.runs if run.problem]:
        sections.append(Section("problems", "Problems", [Bullets(problems)]))
    return join_sections(sections)


def describe_outcome(tally: Tally) -> str:
    asked = tally.calibration.runs
    text = (
        f"{tally.outcome.capitalize()}: {tally.alarms} of {plural(len(tally.identical), 'A/A run')}"
        f" started had a false alarm; at most {tally.allowed} of {asked} may."
    )
    if tally.complete < asked:
        text += (
            f" {asked - tally.complete} of {asked} lack some of their {AA_ROUNDS} rounds, and "
            "count against a pass."
        )
    return text


def describe_run(run: KnownRun) -> str:
    truth, last = run.course.truth, run.course.last
    text = f"{run.name} ({f'planted {truth:.0%}' if truth else 'A/A'}): {run.state}"
    if last.round:
        text += (
            f", {plural(last.round, 'round')} in {format_duration(last.seconds)}, "
            f"{format_interval(last.judgement.interval)}"
        )
    if misses := run.course.misses:
        text += f", {'missed the truth' if truth else 'FALSE ALARM'} at round {misses[0]}"
    return one_line(f"{text}. {run.problem or ''}")


def _opening(tally: Tally, others: Sequence[Path]) -> Iterator[Block]:
    hosts = dict.fromkeys(
        f"{host.hostname}, {host.cpu_model}, {name_runtime(host)}, twinbench {spec.version}"
        for spec in (result.spec for result in tally.results)
        if (host := spec.host)
    )
    seconds = sum(run.course.last.seconds for run in tally.runs)
    progress = (
        f"{len(tally.runs)} of {count_runs(tally.calibration)} runs started, "
        f"{sum(run.state == 'finished' for run in tally.runs)} finished; "
        f"{format_duration(seconds)} in rounds"
    )
    yield Title("Calibration", [*hosts, progress])
    yield from (Notice(label.name.upper(), label.text) for label in tally.labels)
    yield Paragraph(describe_outcome(tally))
    if others:
        names = list_words(path.name for path in others)
        yield Paragraph(f"Set aside in {others[0].parent}: {names}.")


def _identical(tally: Tally) -> Iterator[Block]:
    lines = []
    for run in tally.identical:
        looks, misses = run.course.looks, run.course.misses
        first = looks[0].usual_change if looks else None
        alarm = f"round {misses[0]}" if misses else "no" if run.course.covers_at_end else "-"
        usual = "{}/{}".format(*count_usual_alarms(looks))
        lines.append(Line([*_first_cells(run), alarm, format_change(first), usual]))
    if lines:
        header = ["run", "state", "rounds", "last interval", "false alarm", "usual 1", "usual"]
        yield Table(header, lines, right=(2, 5, 6))
    yield Paragraph("A false alarm is an interval that excludes zero after any round.")
    (first_alarms, firsts), (alarms, rounds) = tally.usual_first, tally.usual_all
    if rounds:
        yield Paragraph(
            f"{USUAL_METHOD} It finds a difference between identical arms in round 1 of "
            f"{first_alarms} of {plural(firsts, 'run')} (`usual 1` is that change), and in "
            f"{alarms} of all {plural(rounds, 'round')}, or {alarms / rounds:.0%} (`usual`)."
        )


def _planted(tally: Tally, planted: PlantedTally) -> Iterator[Block]:
    lines = []
    for run in (run for run in tally.runs if run.course.truth == planted.effect):
        course, first = run.course, run.course.first_verdict
        covers = "always" if course.covers_throughout else "at end"
        covers = {None: "-", False: "no", True: covers}[course.covers_at_end]
        verdict = f"{first.judgement.verdict} at {first.round}" if first else "-"
        minutes = "/".join(f"{at.seconds / 60:.1f}" if at else "-" for at in (first, course.last))
        lines.append(Line([*_first_cells(run), covers, verdict, minutes]))
    if lines:
        header = ["run", "state", "rounds", "last interval", "covers", "verdict", "minutes"]
        yield Table(header, lines, right=(2, 6))
    text = f"{planted.finished} of {plural(tally.calibration.planted_runs, 'run')} finished."
    if planted.to_stop:
        text += (
            f" The last interval covers the truth in {planted.covered_at_end}, and that of every "
            f"round in {planted.covered_throughout}; {planted.decided} reached a verdict."
        )
        if planted.to_verdict:
            text += f" Median to the first verdict: {_format_effort(planted.to_verdict)}."
        text += f" Median to the stop: {_format_effort(planted.to_stop)}."
    yield Paragraph(text + " Minutes are to the first verdict/to the last round." * bool(lines))


def _first_cells(run: KnownRun) -> list[str]:
    last = run.course.last
    return [run.name, run.state, str(last.round), format_interval(last.judgement.interval)]


def _format_effort(effort: Effort) -> str:
    return f"{effort.rounds:g} rounds, {effort.seconds / 60:.1f} min"
