"""Saves a report of some runs, in any format that the product has."""

import os
from collections.abc import Sequence
from pathlib import Path

from textual.binding import Binding

from twinbench.analysis.fleet import Fleet
from twinbench.analysis.gate import Gate
from twinbench.errors import InputError, TwinbenchError
from twinbench.plan.units import parse_percent
from twinbench.report import formats
from twinbench.report.target import refuse_target
from twinbench.service.reports import ReportOptions, read_results
from twinbench_tui.content import line
from twinbench_tui.dialogs.ask import Ask
from twinbench_tui.dialogs.saving import save_file
from twinbench_tui.tasks import tell
from twinbench_tui.widgets.form import Field, entry

_FIRST = "html"  # it has the charts, and can be passed on
_REDACT = "Hide the host's name, folders, env and setup."


class Export(Ask[None]):
    BINDINGS = [Binding("enter", "accept", "Save")]

    def __init__(self, run_files: Sequence[Path], fleet: Fleet | None = None) -> None:
        self._run_files, self._kind = run_files, _FIRST
        self._fleet, self._chosen = fleet, False
        names = [file.stem for file in run_files]
        self._values = {"file": f"twinbench-{'-'.join(names[:3])}{formats.suffix_of(self._kind)}"}
        self._values |= {"redact": "no", "limit": ""}
        try:
            self._folder = Path.cwd()
        except OSError:  # it was removed under us
            self._folder = Path.home()
        fields = [
            Field(
                "format",
                "format",
                lambda: self._kind,
                self._choose,
                choices=formats.FORMATS,
                remark=f"of {', '.join(formats.FORMATS)}",
            ),
            entry(self._values, "file"),
            entry(self._values, "redact", _REDACT, choices=("no", "yes")),
            entry(self._values, "limit", blank="the run's own; or such as 5%"),
        ]
        about = f"Run {names[0]}" if len(names) == 1 else f"Runs {', '.join(names)}, each apart"
        super().__init__("Export a report", line(f"{about}. Paths start in {self._folder}"), fields)

    def _choose(self, kind: str) -> None:
        name, old = self._values["file"], formats.suffix_of(self._kind)
        if name.endswith(old):
            self._values["file"] = name.removesuffix(old) + formats.suffix_of(kind)
        self._kind, self._chosen = kind, True

    def accept(self) -> None:
        kind, name = self._kind, self._values["file"].strip()
        path = self._folder / os.path.expanduser(name)  # noqa: PTH111 (Path's can raise)

        if not self._chosen:
            kind = formats.format_for(path.suffix, kind)

        try:
            limit = self._values["limit"].strip()
            gate = Gate(parse_percent(limit)) if limit else None
        except InputError as error:
            self.refuse("limit", error)
            return
        options = ReportOptions(self._fleet, gate, self._values["redact"] == "yes")

        def make_text() -> str:
            refuse_target(path, force=True)  # `save_file` asks
            results = read_results(self._run_files, options)
            return f"{formats.render(kind, results)}\n"

        def saved() -> None:
            tell(self, f"Saved {path}")
            if self.is_active:
                self.dismiss()

        save_file(self, path, make_text, saved, self._refuse_file)

    def _refuse_file(self, error: TwinbenchError) -> None:
        self.refuse("file", error)
        self.form.enter("file")
