"""The two lists of the first screen, each keeping itself current."""

from functools import partial
from pathlib import Path

from textual.content import Content

from twinbench.host.affinity import make_way_for
from twinbench.store.reader import Run
from twinbench.store.summary import Summary
from twinbench_tui import styles
from twinbench_tui.content import line, titled
from twinbench_tui.home.runs import Catalog, is_live, run_options
from twinbench_tui.starting.plans import Listed, estimate, list_plans, plan_options
from twinbench_tui.tasks import ask_host, in_background
from twinbench_tui.widgets.filter import matches
from twinbench_tui.widgets.menu import Menu, Option

POLL_SECONDS = 2.0


class _List(Menu):
    words = ""  # of the filter

    @property
    def file(self) -> Path | None:
        return None if self.selected is None else Path(self.selected)

    def _offer(self, options: list[Option], if_none: str) -> None:
        found = [each for each in options if matches(self.words, each.text.plain)]
        text = "Nothing matches. Esc clears the filter." if options else if_none
        self.offer(found or [Option(None, line(text, styles.MUTED))])
        self.post_message(self.Moved())


class Plans(_List):
    def __init__(self) -> None:
        super().__init__(classes="panel")
        self._plans: dict[Path, Listed] = {}
        self._estimating = False

    def on_mount(self) -> None:
        self.draw()

    def look(self) -> None:
        in_background(self, list_plans, self._show)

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
        self._offer(plan_options(list(self._plans.values())), "Reading…")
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


class Runs(_List):
    def __init__(self) -> None:
        super().__init__(classes="panel")
        self.runs: list[Summary] | None = None
        self.marked: list[Path] = []
        self._catalog, self._looking = Catalog(), False
        self._made_way: Path | None = None

    def on_mount(self) -> None:
        self.draw()
        self.set_interval(POLL_SECONDS, lambda: self.look() if self.screen.is_current else None)

    def look(self) -> None:
        if not self._looking:
            self._looking = True
            in_background(self, self._read, self._show, lambda _: self._show(self.runs or []))

    def _read(self) -> list[Summary]:
        runs = self._catalog.look()
        if runs and is_live(runs[0]) and runs[0].file != self._made_way:
            self._made_way = runs[0].file
            with Run(runs[0].file) as run:
                make_way_for(run.spec.host)
        return runs

    def _show(self, runs: list[Summary]) -> None:
        self._looking = False
        if runs != self.runs:
            self.runs = runs
            self.marked = [file for file in self.marked if any(run.file == file for run in runs)]
            self.draw()

    def toggle_mark(self) -> None:
        if file := self.file:
            self.marked.remove(file) if file in self.marked else self.marked.append(file)
            self.draw()
            self.action_move(1)

    def draw(self) -> None:
        runs, marked = self.runs or [], len(self.marked)
        none = "Reading…" if self.runs is None else "None yet. Choose a plan and press Enter."
        self._offer(run_options(runs, self.marked), none)
        live = sum(map(is_live, runs))
        notes = [
            str(len(runs) or ""),
            f"{live} live" * bool(live),
            f"{marked} marked" * bool(marked),
        ]
        self.set_title(titled("Runs", *notes))

    @property
    def chosen(self) -> Summary | None:
        name = self.file and self.file.stem
        return next((run for run in self.runs or () if run.run == name), None)

    def describe(self) -> Content:
        if (run := self.chosen) is None:
            return Content()
        kind = "IMPORTED" if run.imported else "EMULATED" if run.emulated else ""
        label = line(kind, styles.CAUTION) + Content(" ") if kind else Content()
        return label + line(run.problem or run.title)
