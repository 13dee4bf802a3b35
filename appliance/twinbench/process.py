"""The one way to run another program."""

import contextlib
import logging
import os
import shlex
import shutil
import signal
import subprocess
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from twinbench import paths
from twinbench.errors import TwinbenchError
from twinbench.text import last_lines

log = logging.getLogger(__name__)

_GRACE_SECONDS = 20


class ProgramError(TwinbenchError):
    """A program is missing, or ended with a failure."""

    def __init__(self, message: str, hint: str | None = None, output: str = "") -> None:
        super().__init__(message, hint)
        self.output = output


def search_path() -> str:
    """PATH, then the sbin folders that an ordinary user's lacks, then what set-up fetched."""
    extra = ["/usr/local/sbin", "/usr/sbin", "/sbin", str(paths.cache() / "tools")]
    return os.pathsep.join([os.environ.get("PATH", os.defpath), *extra])


def find_program(name: str) -> str | None:
    return shutil.which(name, path=search_path())


def run_program(
    arguments: Sequence[str | Path],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    on_line: Callable[[str], None] | None = None,
    give_up: Callable[[], bool] | None = None,
) -> str:
    """Run to the end and return what it printed on both streams.

    If we are interrupted, the program and its children are asked to end, and waited for.
    The same goes once `give_up`, which is asked every second, says so.
    """
    words = [str(argument) for argument in arguments]
    program = find_program(words[0])
    if program is None:
        raise ProgramError(f"{words[0]} is not installed.", "Run `twinbench doctor`.")
    log.debug("running %s", shlex.join(words))
    lines: deque[str] = deque(maxlen=100_000)
    with subprocess.Popen(
        [program, *words[1:]],
        cwd=cwd,
        env={**os.environ, "PATH": search_path(), "LC_ALL": "C.UTF-8", **(env or {})},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        process_group=0,
    ) as child:
        assert child.stdout is not None
        if give_up:
            threading.Thread(target=_watch, args=(child, give_up), daemon=True).start()
        try:
            for line in child.stdout:
                lines.append(line)
                if on_line:
                    on_line(line.rstrip("\n"))
        except BaseException:
            _end_group(child)
            raise
    output = "".join(lines)
    if child.returncode:
        summary = f"{Path(words[0]).name} failed with status {child.returncode}"
        raise ProgramError(f"{summary}:\n{last_lines(output)}", output=output)
    return output


def _watch(child: "subprocess.Popen[str]", give_up: Callable[[], bool]) -> None:
    while child.returncode is None:
        if give_up():
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGTERM)
            return
        time.sleep(1)


def _end_group(child: "subprocess.Popen[str]") -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGTERM)
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.communicate(timeout=_GRACE_SECONDS)
        os.killpg(child.pid, signal.SIGKILL)
