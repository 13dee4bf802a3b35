"""A plan as this host would run it, with the budget still open to change."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, get_args

from textual.binding import Binding
from textual.content import Content

from twinbench.build.image import find_image
from twinbench.errors import InputError, TwinbenchError
from twinbench.plan.hidden import hide_shared
from twinbench.plan.model import Scale
from twinbench.plan.units import parse_duration
from twinbench.planning.budget import describe_outlook
from twinbench.planning.plan_files import PlanFile, open_plan
from twinbench.planning.proposal import Options, Proposal, propose
from twinbench.service import starting as launch
from twinbench.store.catalog import run_files
from twinbench.store.ownership import is_owned
from twinbench.text import plural
from twinbench_tui import styles
from twinbench_tui.content import block, join, line
from twinbench_tui.dialogs.ask import Ask, read_rounds, rounds_hint
from twinbench_tui.tasks import ask_host, in_background, in_words
from twinbench_tui.widgets.form import entry

_FLAGS = {"rounds": "--rounds", "time limit": "--budget", "scale": "--scale"}


class _Preview(NamedTuple):
    options: Options
    proposal: Proposal
    built: bool
    ahead: int


class Start(Ask[Path]):
    """Ends with the new run's file. `made` is a plan that has no file, and the command for it."""

    BINDINGS = [Binding("enter", "accept", "Start")]

    def __init__(self, plan: Path, made: tuple[PlanFile, Sequence[str]] | None = None) -> None:
        self._plan, self._values = plan, dict.fromkeys(_FLAGS, "")
        self._made = made[0] if made else None
        self._words = made[1] if made else ("run", str(plan))
        self._preview: _Preview | None = None
        self._looking = self._accepted = self._submitting = False
        scales = ("", *get_args(Scale))
        fields = [
            entry(self._values, "rounds", blank="until settled, within the plan's limit"),
            entry(self._values, "time limit", blank="the plan's; or such as 30m or 8h"),
            entry(self._values, "scale", blank="what suits this host", choices=scales),
        ]
        super().__init__(f"Start {plan.stem}", line("Checking it against this host…"), fields)

    def on_mount(self) -> None:
        self._look()

    def on_edited(self) -> None:
        self._look()

    def accept(self) -> None:
        self._accepted = True
        self._look()

    def _options(self) -> Options | None:
        rounds, limit = self._values["rounds"].strip(), self._values["time limit"].strip()
        problems, seconds = {}, None
        if rounds and read_rounds(rounds) is None:
            problems["rounds"] = rounds_hint()
        try:
            seconds = parse_duration(limit) if limit else None
        except InputError as error:
            problems["time limit"] = f"{error.message}. {error.hint}"
        self.form.show_problems(problems)
        scale = next((each for each in get_args(Scale) if each == self._values["scale"]), None)
        return None if problems else Options(read_rounds(rounds), scale, seconds)

    def _look(self) -> None:
        """One look at a time, until the latest is of what the fields say."""
        if (options := self._options()) is None:
            self._accepted = False
        elif self._preview and self._preview.options == options:
            if self._accepted:
                self._accepted = False
                self._start(self._preview)
        elif not self._looking:
            self._looking = True
            work = partial(_preview, self._made or self._plan, options)
            ask_host(self, work, self._show, partial(self._refuse, options))

    def _show(self, preview: _Preview) -> None:
        self._looking, self._preview = False, preview
        self.text.update(join(Content("\n"), _describe(preview)))
        self._look()

    def _refuse(self, options: Options, error: TwinbenchError) -> None:
        self._looking = self._accepted = False
        self._preview = None
        reason = in_words(error).removeprefix(f"{self._plan}: ")
        self.text.update(block(f"✗ {reason}", styles.BAD))
        if options != self._options():
            self._look()

    def _start(self, preview: _Preview) -> None:
        flags = [(_FLAGS[key], text.strip()) for key, text in self._values.items() if text.strip()]
        command = ["twinbench", *self._words, *(word for each in flags for word in each)]

        def submit() -> Path:
            return launch.start_run(preview.proposal, command, None)

        if self.is_active and not self._submitting:
            self._submitting = True
            self.text.update(line("Starting…"))
            in_background(self, submit, self.dismiss, self._fail, whole_host=True)

    def _fail(self, error: TwinbenchError) -> None:
        self._submitting = False
        self.text.update(block(f"✗ {in_words(error)}", styles.BAD))


def _preview(plan: Path | PlanFile, options: Options) -> _Preview:
    proposal = propose(plan if isinstance(plan, PlanFile) else open_plan(str(plan)), options)
    built = find_image(proposal.image) is not None
    return _Preview(options, proposal, built, sum(map(is_owned, run_files())))


def _describe(preview: _Preview) -> Iterator[Content]:
    proposal = preview.proposal
    plan, points = proposal.plan, proposal.expansion.points
    workloads = ", ".join(dict.fromkeys(point.workload for point in points))
    yield line(hide_shared(plan).title, styles.STRONG)
    yield line(f"{plural(len(plan.arms), 'arm')}: {', '.join(arm.name for arm in plan.arms)}")
    yield line(f"{plural(len(points), 'point')} at scale {proposal.scale}: {workloads}")
    yield from map(line, describe_outlook(proposal.outlook, plan.stop.margin))
    cautions = list(proposal.warnings)
    if proposal.bench.why_emulated:
        cautions.append("EMULATED: the numbers will describe the emulator, not this hardware.")
    if proposal.bench.nested:
        cautions.append("NESTED: each Xen arm boots its own Xen inside a guest.")
    if not preview.built:
        cautions.append(f"Image {proposal.image.name} is built first, which takes minutes.")
    if preview.ahead:
        cautions.append(f"It waits for its turn, behind {plural(preview.ahead, 'run')}.")
    yield from (line(f"! {text}", styles.CAUTION) for text in cautions)
