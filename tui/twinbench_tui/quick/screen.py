"""`twinbench compare` as a form, which leads to the start dialog or to a saved plan."""

import shlex
from collections.abc import Callable
from functools import partial
from pathlib import Path

from textual.binding import Binding
from textual.content import Content

from twinbench.errors import OptionError, TwinbenchError
from twinbench.model.requests import PlanFile
from twinbench.plan.typed import DEFAULT_KEY, list_choices, list_keys
from twinbench.service.chosen import Chosen
from twinbench.service.comparing import list_options, plan_for_values
from twinbench.service.printing import check_without_host, print_plan
from twinbench_tui import keys, styles
from twinbench_tui.compose.checking import plan_path, read_plan_name
from twinbench_tui.content import block, line, sentences
from twinbench_tui.dialogs.ask import Ask, AskOne
from twinbench_tui.dialogs.opening import open_dialog
from twinbench_tui.dialogs.page import TextPage
from twinbench_tui.dialogs.saving import save_file
from twinbench_tui.starting.start import Start
from twinbench_tui.starting.workloads import add_workload, read_workloads
from twinbench_tui.tasks import in_background, tell
from twinbench_tui.widgets.form import entry

_VALUES = ("control", "arm", "more arms")
_FIELDS = {"--vary": "vary", "-w": "workloads", "-c": "command", "--container": "container"}
# For a key that is not here, the schema's own choices are shown.
_EXAMPLES = {
    "cmdline": "mitigations=off, or pti=off nopcid",
    "kernel": "6.1, newest, or ./my.deb",
    "cpu": "-pcid,-invpcid, or Skylake-Server",
    "vcpus": "1, 2 or 4",
    "threads": "1 or 2",
    "memory": "512M or 2G",
    "hugepages": "2M or 1G",
    "sysctl": "vm.swappiness=10",
    "env": "THREADS=4",
    "setup": "a shell command, which runs after each boot",
    "image": "./my.qcow2",
    "xen_cmdline": "xpti=false",
    "host_cmdline": "mitigations=off",
    "host_kernel": "6.1, newest, or ./my.deb",
    "microcode": "firmware, debian, or the path of a file",
    "hash_key": "80 hexadecimal digits",
    "machine": "ssh://HOST",
    "copies": "1, 4 or fill",
    "neighbours": "compute, or name=fio copies=3",
}


class QuickComparison(Ask[Path]):
    """Ends with the new run's file."""

    BINDINGS = [
        Binding("enter", "accept", "Preview"),
        keys.PICK_WORKLOAD.bind("pick"),
        Binding("f2", "view", "Plan"),
        Binding("ctrl+s", "save", "Save"),
    ]

    def __init__(self) -> None:
        self._values = values = dict.fromkeys((*_VALUES, *_FIELDS.values()), "")
        values["vary"] = DEFAULT_KEY
        fields = [
            entry(values, "vary", "The setting in which the arms differ.", choices=list_keys()),
            entry(values, "control", "The value that the others are set against.", "the default"),
            entry(values, "arm", "The value whose cost you want to know.", "the default"),
            entry(values, "more arms", "With spaces between; quote one that has spaces.", "none"),
            entry(values, "workloads", "With spaces between. F4 lists them.", "such as syscall"),
            entry(values, "command", "It is timed. Files that it names are sent along.", "none"),
            entry(values, "container", "The image in which the command runs.", "none"),
        ]
        super().__init__("Quick comparison", self._describe(), fields)

    def on_edited(self) -> None:
        self.form.show_problems({})
        self.text.update(self._describe())

    def _describe(self) -> Content:
        key = self._values["vary"]
        examples = _EXAMPLES.get(key) or ", ".join(list_choices(key)) or "those of a plan"
        return block(f"Each value of {key} makes an arm.\nFor example: {examples}")

    def accept(self) -> None:
        def start(plan_file: PlanFile, words: list[str]) -> None:
            def started(run_file: Path) -> None:
                self.dismiss(run_file)

            open_dialog(self, Start(Path("the comparison"), (plan_file, words)), started)

        self._with_plan(start)

    def action_pick(self) -> None:
        add_workload(self, self._values["workloads"], partial(self.form.fill, "workloads"))

    def action_view(self) -> None:
        def view(plan_file: PlanFile, words: list[str]) -> None:
            command = line(shlex.join(["twinbench", *words]), styles.STRONG)
            page = TextPage("The plan", [command, Content(), block(print_plan(plan_file).text)])
            self.app.push_screen(page)

        self.call_after_refresh(self._with_plan, view)  # once the last keys are in their field

    def action_save(self) -> None:
        def ask(plan_file: PlanFile, _words: list[str]) -> None:
            text, folder = print_plan(plan_file)

            def save(name: str) -> None:
                path = folder / f"{name}.toml" if folder else plan_path(name)

                def make_text() -> str:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    return text

                save_file(self, path, make_text, lambda: tell(self, f"Saved {path}"))

            where = f"in {folder}, beside its files" if folder else "among the plans on Home"
            about, name = line(f"It is saved {where}."), f"my-{self._values['vary']}"
            dialog = AskOne("Save as a plan", about, "name", read_plan_name, value=name)
            open_dialog(self, dialog, save)

        self.call_after_refresh(self._with_plan, ask)

    def _with_plan(self, then: Callable[[PlanFile, list[str]], object]) -> None:
        """`then` also gets the command that means the same."""
        typed = {name: text.strip() for name, text in self._values.items()}
        try:
            values = [typed["control"], typed["arm"], *shlex.split(typed["more arms"])]
        except ValueError:
            self._mark("more arms", "A quote is left open. Close it.")
            return
        commands = (typed["command"],) if typed["command"] else ()
        chosen = Chosen(read_workloads(typed["workloads"]), commands, typed["container"] or None)
        words = ["compare", "--vary", typed["vary"], *values, *chosen.words]

        def make() -> PlanFile:
            plan_file = plan_for_values(typed["vary"], values, chosen)
            check_without_host(plan_file)
            return plan_file

        def made(plan_file: PlanFile) -> None:
            if self.is_active:
                then(plan_file, words)

        if not (chosen.workloads or commands):
            self._mark("workloads", "Name a workload, or give a command below. F4 lists them.")
        else:
            in_background(self, make, made, partial(self._refuse, typed["vary"], values))

    def _refuse(self, key: str, values: list[str], error: TwinbenchError) -> None:
        if not isinstance(error, OptionError):
            self.text.update(block(f"✗ {error.detail}\n{error.hint or ''}".strip(), styles.BAD))
            return
        options = list_options(key, values)
        if error.option in options:
            field = _VALUES[min(options.index(error.option), 2)]
        else:
            field = _FIELDS[error.option.split()[0]]
        self._mark(field, sentences(error.detail, error.hint))

    def _mark(self, field: str, problem: str) -> None:
        self.form.show_problems({field: problem})
        self.form.enter(field)
