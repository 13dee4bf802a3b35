"""A plan as its hosts would run it, with the run's options still open to change."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, get_args

from textual.binding import Binding
from textual.content import Content

from twinbench.errors import ConsentError, InputError, TwinbenchError
from twinbench.machines.address import is_ssh
from twinbench.model.requests import PlanFile, RunOptions
from twinbench.plan.model import Scale
from twinbench.plan.tags import read_tags
from twinbench.plan.units import parse_duration, parse_percent
from twinbench.service.addresses import read_driver, read_link
from twinbench.service.chosen import Chosen
from twinbench.service.plans import name_plan, open_plan
from twinbench.service.preview import format_offers, summarise_offers
from twinbench.service.proposing import Offer, propose_run
from twinbench.service.replacing import with_workloads
from twinbench.service.saved_machines import list_machines, read_machine
from twinbench.service.starting import start_run
from twinbench_tui import keys, styles
from twinbench_tui.content import block, join, line, sentences
from twinbench_tui.dialogs.ask import Ask, read_rounds
from twinbench_tui.dialogs.consent import DECLINED, with_consent
from twinbench_tui.dialogs.opening import open_dialog
from twinbench_tui.dialogs.page import TextPage
from twinbench_tui.dialogs.picker import Picker
from twinbench_tui.starting.workloads import add_workload, read_workloads
from twinbench_tui.tasks import ask_host, in_background, in_words, tell
from twinbench_tui.widgets.form import entry
from twinbench_tui.widgets.menu import Option

Started = Callable[[Path], object]  # with the new run's file


def _read_hosts(text: str) -> tuple[str, ...]:
    return tuple(map(read_machine, text.split()))


class _Option(NamedTuple):
    label: str
    flag: str  # on the command line
    read: Callable[[str], Any] | None = None  # of its field, if it has one
    blank: str = ""
    choices: Sequence[str] = ()


# By their names in `RunOptions`.
OPTIONS = {
    "rounds": _Option("rounds", "--rounds", read_rounds, "until settled, within the plan's limit"),
    "seconds": _Option(
        "time limit", "--budget", parse_duration, "the plan's; or such as 30m or 8h"
    ),
    "scale": _Option("scale", "--scale", str, "what suits this host", ("", *get_args(Scale))),
    "limit": _Option("limit", "--fail-if-worse", parse_percent, "the plan's margin; or such as 5%"),
    "uris": _Option("hosts", "--connect", _read_hosts, "this one; or ssh://HOST ..."),
    "driver": _Option("driver", "--driver", read_driver, "beside the arms; or ssh://HOST"),
    "link": _Option(
        "link", "--link", read_link, "from guests to that driver: bridge:NAME or card:NAME"
    ),
    "tags": _Option(
        "tags",
        "--tag",
        lambda text: read_tags(text.replace(",", " ").split()),
        "none; or such as nightly",
    ),
    "allow_reboot": _Option("", "--allow-reboot"),  # only ever the answer to a question
}
_ELSEWHERE = ("hosts", "driver", "link")


class _Preview(NamedTuple):
    options: RunOptions
    chosen: Chosen
    name: str  # of the plan, as it would be typed
    offers: list[Offer]
    brief: Content
    whole: str


class Start(Ask[Path]):
    """Ends with the new run's file. `made` is a plan that has no file, and the command for it."""

    BINDINGS = [
        Binding("enter", "accept", "Start"),
        keys.PICK_MACHINE.bind("pick"),
        keys.PICK_WORKLOAD.bind("add_workload"),
        keys.IN_FULL.bind("details"),
    ]

    def __init__(
        self,
        plan: Path,
        made: tuple[PlanFile, Sequence[str]] | None = None,
        host: str = "",
        only_there: bool = False,
    ) -> None:
        self._plan, self._made = plan, made[0] if made else None
        self._words = made[1] if made else None
        self._values = {each.label: "" for each in OPTIONS.values()}
        self._values |= {"hosts": host, "workloads": ""}
        self._askable = self._elsewhere
        self._preview: _Preview | None = None
        self._looking = self._accepted = self._submitting = False
        fields = [
            entry(self._values, each.label, blank=each.blank, choices=each.choices)
            for name, each in OPTIONS.items()
            if each.read and not (name == "uris" and only_there)
        ]
        if not made:
            blank = "the plan's; or others, such as bind postgres"
            fields.append(entry(self._values, "workloads", blank=blank))
        super().__init__(f"Start {plan.stem}", line("Checking it against its host…"), fields)

    @property
    def _elsewhere(self) -> list[str]:
        return [self._values[label] for label in _ELSEWHERE]

    @property
    def _chosen(self) -> Chosen:
        return Chosen(read_workloads(self._values["workloads"]))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "add_workload" or not self._made

    def on_mount(self) -> None:
        self._look()

    def on_edited(self) -> None:
        self._look()

    def accept(self) -> None:
        """Hosts are asked only now, since half an address may be someone else's."""
        self._accepted = self._askable == self._elsewhere
        self._askable = self._elsewhere
        if not self._accepted and self._options() is not None:
            self.text.update(line("Checking it against these hosts…"))
        self._look()

    def action_pick(self) -> None:
        """A saved machine: for the driver from its two fields, and otherwise as one more host."""
        as_driver = self.form.current in ("driver", "link") or not self.form.has_field("hosts")

        def chosen(uri: str) -> None:
            hosts = " ".join(dict.fromkeys([*self._values["hosts"].split(), uri]))
            self.form.fill(*(("driver", uri) if as_driver else ("hosts", hosts)))

        def offer(saved: list[str]) -> None:
            options = [Option(uri, line(uri)) for uri in saved if is_ssh(uri) or not as_driver]
            if not options:
                tell(
                    self, f"No {'ssh:// ' * as_driver}machine is saved. Press M on Home to add one."
                )
            elif self.is_active:
                title = "Which machine drives the load?" if as_driver else "Add which host?"
                open_dialog(self, Picker(title, options), chosen)

        in_background(self, list_machines, offer)

    def action_add_workload(self) -> None:
        add_workload(self, self._values["workloads"], partial(self.form.fill, "workloads"))

    def action_details(self) -> None:
        if self._preview:
            lines = (line(text) for text in self._preview.whole.splitlines())
            self.app.push_screen(TextPage("As it would run", lines))

    def _options(self) -> RunOptions | None:
        given, problems = {}, {}
        for name, option in OPTIONS.items():
            try:
                if option.read and (text := self._values[option.label].strip()):
                    given[name] = option.read(text)
            except InputError as error:
                problems[option.label] = sentences(error.message, error.hint)
        self.form.show_problems(problems)
        return None if problems else RunOptions(**given)

    def _look(self) -> None:
        """One look at a time, until the latest is of what the fields say."""
        if (options := self._options()) is None:
            self._accepted = False
        elif self._askable != self._elsewhere:
            self._preview = None
            self.text.update(line("Enter checks the plan against these hosts."))
        elif self._preview and self._preview[:2] == (options, self._chosen):
            if self._accepted:
                self._accepted = False
                self._start(self._preview)
        elif not self._looking:
            self._looking = True
            work = partial(_preview, self._made or self._plan, options, self._chosen)
            ask_host(self, work, self._show, partial(self._refuse, options, self._chosen))

    def _show(self, preview: _Preview) -> None:
        self._looking, self._preview = False, preview
        self.text.update(preview.brief)
        self._look()

    def _refuse(self, options: RunOptions, chosen: Chosen, error: TwinbenchError) -> None:
        self._looking = self._accepted = False
        self._preview = None
        self.text.update(block(f"✗ {error.detail}\n{error.hint or ''}".strip(), styles.BAD))
        if (options, chosen) != (self._options(), self._chosen):
            self._look()

    def _start(self, preview: _Preview) -> None:
        command = ["twinbench", *(self._words or ("run", preview.name, *preview.chosen.words))]
        for name, option in OPTIONS.items():
            text = self._values[option.label].strip()
            asked = preview.options
            in_full = {"uris": asked.uris, "driver": [asked.driver], "tags": asked.tags}
            for value in filter(None, in_full.get(name, [text])):
                command += option.flag, value

        def submit(allowed: bool) -> Path:
            options = preview.options._replace(allow_reboot=allowed)
            return start_run(preview.offers, options, command, None)[0]

        def ended(answers: Mapping[str, Path | TwinbenchError]) -> None:
            [answer] = answers.values()
            if isinstance(answer, Path):
                self.dismiss(answer)
                return
            self._submitting = False
            if isinstance(answer, ConsentError):
                declined = line(DECLINED.format(answer), styles.CAUTION)
                self.text.update(declined + Content("\n") + preview.brief)
            else:
                self.text.update(block(f"✗ {in_words(answer)}", styles.BAD))

        if self.is_active and not self._submitting:
            self._submitting = True
            self.text.update(line("Starting…"))
            with_consent(self, {"": submit}, ended)


def _preview(plan: Path | PlanFile, options: RunOptions, chosen: Chosen) -> _Preview:
    name = "" if isinstance(plan, PlanFile) else name_plan(plan)
    plan_file = plan if isinstance(plan, PlanFile) else with_workloads(open_plan(name), chosen)
    offers = propose_run(plan_file, options)
    (title, *lines), cautions = summarise_offers(offers)
    marked = (line(f"! {text}", styles.CAUTION) for text in cautions)
    brief = join(Content("\n"), [line(title, styles.STRONG), *map(line, lines), *marked])
    return _Preview(options, chosen, name, offers, brief, format_offers(offers))
