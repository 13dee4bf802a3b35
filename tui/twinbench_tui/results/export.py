"""Saves a report of some runs, in any format that the product has."""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path

from textual.binding import Binding

from twinbench.errors import InputError, StoreError, TwinbenchError
from twinbench.report import formats
from twinbench.store.reader import Run
from twinbench_tui.content import line
from twinbench_tui.dialogs.ask import Ask
from twinbench_tui.dialogs.saving import save_file
from twinbench_tui.results.reading import read_results
from twinbench_tui.tasks import in_words, tell
from twinbench_tui.widgets.form import Field, entry

_SUFFIXES = {"text": "txt", "junit": "xml"}  # the others go by their names


class Export(Ask[None]):
    BINDINGS = [Binding("enter", "accept", "Save")]

    def __init__(self, run_files: Sequence[Path]) -> None:
        self._run_files, self._kind = run_files, formats.FORMATS[0]
        names = [file.stem for file in run_files]
        self._values = {"file": f"twinbench-{'-'.join(names[:3])}{_suffix(self._kind)}"}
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
        ]
        about = f"Run {names[0]}" if len(names) == 1 else f"Runs {', '.join(names)}, each apart"
        super().__init__("Export a report", line(f"{about}. Paths start in {self._folder}"), fields)

    def _choose(self, kind: str) -> None:
        name, old = self._values["file"], _suffix(self._kind)
        if name.endswith(old):
            self._values["file"] = name.removesuffix(old) + _suffix(kind)
        self._kind = kind

    def accept(self) -> None:
        kind, name = self._kind, self._values["file"].strip()
        path = self._folder / os.path.expanduser(name)  # noqa: PTH111 (Path's can raise)

        def make_text() -> str:
            _refuse_target(path)
            return f"{formats.render(kind, read_results(self._run_files))}\n"

        def saved() -> None:
            tell(self, f"Saved {path}")
            if self.is_active:
                self.dismiss()

        save_file(self, path, make_text, saved, self._refuse)

    def _refuse(self, error: TwinbenchError) -> None:
        self.form.show_problems({"file": in_words(error)})
        self.form.enter("file")


def _suffix(kind: str) -> str:
    return f".{_SUFFIXES.get(kind, kind)}"


def _refuse_target(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder.", "Add a file's name.")
    if path.is_file():
        with contextlib.suppress(StoreError), Run(path):
            raise InputError(f"{path} is a run's own file.", "Write the report somewhere else.")
