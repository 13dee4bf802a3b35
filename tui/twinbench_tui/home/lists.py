"""The two lists of the first screen, each keeping itself current."""

import contextlib
from functools import partial
from itertools import compress
from pathlib import Path

from textual.content import Content

from twinbench.host.affinity import make_way_for
from twinbench.service.plans import named_plans
from twinbench.store.reader import Run
from twinbench.store.summary import Summary
from twinbench_tui import styles
from twinbench_tui.content import line, titled
from twinbench_tui.home.runs import Catalog, is_live, offer_run, word_run
from twinbench_tui.starting.plans import Listed, estimate, list_plans, plan_options
from twinbench_tui.tasks import ask_host, in_background
from twinbench_tui.widgets.filter import matches
from twinbench_tui.widgets.menu import Menu, Option

POLL_SECONDS = 2.0


class _List(Menu):
    words = ""  # of the filter

    def _say_why_empty(self, if_none: str) -> None:
        text = "Nothing matches. Esc clears the filter." if self.words.strip() else if_none
        self.offer([Option(None, line(text, styles.MUTED))])


class Plans(_List):
    def __init__(self) -> None:
        super().__init__(classes="panel")
        self._plans: dict[Path, Listed] = {}
        self._estimating = False
        self._stamps: list[str] = []

    def on_mount(self) -> None:
        self.draw()
        self.set_interval(POLL_SECONDS, self._look_if_changed)

    @property
    def file(self) -> Path | None:
        return None if self.selected is None else Path(self.selected)

    def look(self) -> None:
        self._stamps = _stamp_plans()
        in_background(self, list_plans, self._show)

    def _look_if_changed(self) -> None:
        if self.screen.is_current and _stamp_plans() != self._stamps:
            self.look()

    def _show(self, plans: list[Listed]) -> None:
        known = self._plans
        self._plans = {
            plan.file: old
            if (old := known.get(plan.file)) and old.text == plan.text and not old.problem
            else plan
            for plan in plans
        }
        self.draw()
        self._estimate_next()

    def _estimate_next(self) -> None:
        """One at a time, since each asks libvirt."""
        due = [
            x for x in self._plans.values() if x.seconds is None and not (x.problem or x.elsewhere)
        ]
        if due and not self._estimating:
            self._estimating = True
            ask_host(self, partial(estimate, due[0]), self._estimated)

    def _estimated(self, plan: Listed) -> None:
        self._estimating = False
        if (current := self._plans.get(plan.file)) and current.text == plan.text:
            self._plans[plan.file] = plan
            self.draw()
        self._estimate_next()

    def draw(self) -> None:
        options = plan_options(list(self._plans.values()))
        if found := [each for each in options if matches(self.words, each.text.plain)]:
            self.offer(found)
        else:
            self._say_why_empty("Reading…")
        self.post_message(self.Moved())
        self.set_title(
            titled(
                "Plans", str(len(self._plans) or ""), "each with the most time that it takes here"
            )
        )

    def describe(self) -> Content:
        if self.file is None:
            return Content()
        plan = self._plans[self.file]
        if plan.problem:
            return line(f"✗ {plan.problem}", styles.CAUTION)
        return line(f"{plan.title} {plan.description}")


def _stamp_plans() -> list[str]:
    """It changes when a plan is added, edited or removed."""
    stamps = []
    for file in named_plans().values():
        with contextlib.suppress(OSError):  # a dangling link, or one that has just gone
            stamps.append(f"{file} {file.stat().st_ctime_ns}")
    return stamps


class Runs(_List):
    def __init__(self) -> None:
        super().__init__(classes="panel")
        self.runs: list[Summary] | None = None
        self.marked: list[Path] = []
        self._catalog, self._looking = Catalog(), False
        self._made_way: Path | None = None
        self._shown: list[Summary] = []
        self._is_whole = False
        self._texts: list[str] = []  # of the runs, once a filter needs them

    def on_mount(self) -> None:
        self.draw()
        self.set_interval(POLL_SECONDS, lambda: self.look() if self.screen.is_current else None)

    def look(self) -> None:
        if not self._looking:
            self._looking = True
            in_background(self, self._read, self._show, lambda _: self._show(self.runs or []))

    def _read(self) -> list[Summary]:
        if self.runs is None and (first := self._catalog.glance()):
            self.call_later(self._take, first)
        runs = self._catalog.look()
        if runs and is_live(runs[0]) and runs[0].file != self._made_way:
            self._made_way = runs[0].file
            with Run(runs[0].file) as run:
                make_way_for(run.spec.host)
        return runs

    def _show(self, runs: list[Summary]) -> None:
        was_whole, self._is_whole, self._looking = self._is_whole, True, False
        if not was_whole or (runs is not self.runs and runs != self.runs):
            self._take(runs)

    def _take(self, runs: list[Summary]) -> None:
        self.runs, self._texts = runs, []
        self.marked = [file for file in self.marked if any(run.file == file for run in runs)]
        self.draw()

    def toggle_mark(self) -> None:
        if file := self.file:
            self.marked.remove(file) if file in self.marked else self.marked.append(file)
            self.draw()
            self.action_move(1)

    def draw(self) -> None:
        runs, marked = self.runs or [], len(self.marked)
        self._shown = shown = self._filtered(runs)
        if shown:
            self.offer_lazily([x.run for x in shown], lambda at: offer_run(shown[at], self.marked))
        else:
            none = "None yet. Choose a plan and press Enter."
            self._say_why_empty(none if self._is_whole else "Reading…")
        self.post_message(self.Moved())
        live = sum(map(is_live, runs))
        notes = [
            (f"{len(runs):,}" if self._is_whole else "the latest; reading the rest") * bool(runs),
            f"{live} live" * bool(live),
            f"{marked} marked" * bool(marked),
        ]
        self.set_title(titled("Runs", *notes))

    def _filtered(self, runs: list[Summary]) -> list[Summary]:
        if not self.words:
            return runs
        self._texts = self._texts or [" ".join(word_run(run)) for run in runs]
        return list(compress(runs, (matches(self.words, text) for text in self._texts)))

    @property
    def chosen(self) -> Summary | None:
        return None if self.cursor is None else self._shown[self.cursor]

    @property
    def file(self) -> Path | None:
        return self.chosen.file if self.chosen else None

    def describe(self) -> Content:
        if (run := self.chosen) is None:
            return Content()
        kind = "IMPORTED" if run.imported else "EMULATED" if run.emulated else ""
        label = line(kind, styles.CAUTION) + Content(" ") if kind else Content()
        return label + line(run.problem or run.title)
