"""The files that travel to the guests."""

import codecs
import hashlib
from collections.abc import Collection, Iterator
from pathlib import Path

from twinbench.plan.schema import Mistake
from twinbench.plan.units import format_size, quoted
from twinbench.text import suggest

MAX_BYTES = 256 * 1024**2
MAX_FILES = 10_000

_LEFT_BEHIND = (".git", "__pycache__")
_TOO_MUCH = "Send less, or generate the data in the guest with [server] prepare."


def guest_folder(workload: str) -> str:
    """The workload's name, unless a guest's locale or a disk's format could mangle it."""
    if workload.isascii():
        return workload
    return f"workload-{hashlib.sha256(workload.encode()).hexdigest()[:8]}"


class Bundle:
    """Files by their path in the guest, within the limits. Its methods raise Mistake."""

    def __init__(self, left_out: Collection[Path] = ()) -> None:
        self._left_out = left_out
        self.files: dict[str, bytes] = {}
        self._room = MAX_BYTES
        self._visited = 0

    def add(self, folder: str, root: Path, names: tuple[str, ...]) -> None:
        """Put these files and folders of `root` in the guest's `folder`."""
        before = len(self.files)
        for name in names:
            if Path(name).is_absolute() or ".." in Path(name).parts or not name.isprintable():
                hint = "Copy the file beside the plan, and name it relative to the plan."
                raise Mistake(f"{quoted(name)} is not a path inside the plan's folder", hint)
            try:
                self._add_tree(folder, root.resolve(), Path(name))
            except (OSError, RuntimeError) as error:  # RuntimeError: a loop of links
                raise Mistake(f"cannot read {quoted(name)}: {error}", "Check the file.") from None
        if len(self.files) == before:  # commands run in the folder, so it must arrive
            self.files[f"{folder}/.keep"] = b""

    def _add_tree(self, folder: str, root: Path, relative: Path) -> None:
        for file in self._walk(root, root / relative):
            target = f"{folder}/{file.relative_to(root).as_posix()}"
            if target in self.files:
                continue
            self._room -= file.stat().st_size
            if self._room < 0:
                limit = format_size(MAX_BYTES)
                raise Mistake(f"{quoted(file.name)} takes the plan's files past {limit}", _TOO_MUCH)
            self.files[target] = _with_unix_lines(file.name, file.read_bytes())

    def _walk(self, root: Path, path: Path) -> Iterator[Path]:
        shown = quoted(path.relative_to(root))
        self._visited += 1
        if self._visited > MAX_FILES:
            raise Mistake(f"a plan carries at most {MAX_FILES} files and folders", _TOO_MUCH)
        if not path.name.isprintable():
            raise Mistake(f"the name of {shown} is not printable UTF-8", "Rename it.")
        if not path.resolve().is_relative_to(root):
            raise Mistake(f"{shown} links to outside {root}", "Replace the link with a copy.")
        if path.is_file():
            yield path
        elif path.is_dir():
            if path.parent.resolve().is_relative_to(path.resolve()) and path != root:
                raise Mistake(f"{shown} links to a folder that holds it", "Remove the link.")
            for child in sorted(path.iterdir()):
                if child.name not in _LEFT_BEHIND and child.resolve() not in self._left_out:
                    yield from self._walk(root, child)
        elif path.exists():
            raise Mistake(f"{shown} is not a regular file", "Leave out pipes, sockets and devices.")
        else:
            beside = path.parent.iterdir() if path.parent.is_dir() else ()
            names = sorted(other.name for other in beside if other.name.isprintable())
            hint = suggest(path.name, [name for name in names if name != path.name][:50])
            raise Mistake(f"there is no {shown} in {root}", hint)


def _with_unix_lines(name: str, content: bytes) -> bytes:
    """A script saved on Windows fails in `sh` with baffling messages. Data is left alone."""
    is_script = name.endswith(".sh") or content.startswith((b"#!", codecs.BOM_UTF8 + b"#!"))
    if not is_script or b"\0" in content:
        return content
    script = content.removeprefix(codecs.BOM_UTF8)
    saved_on_windows = script.count(b"\r\n") == script.count(b"\n")
    return script.replace(b"\r\n", b"\n") if saved_on_windows else script
