"""An image build in a process of its own, for a viewer that may vanish at any moment.

Packer and its guest need an orderly end. So the build outlives a dropped connection, and is there
in the cache for the next attempt.
"""

import contextlib
import json
import os
import signal
import subprocess
import sys

from twinbench.errors import BuildError, TwinbenchError
from twinbench.model.image import ImageDefinition
from twinbench.progress import Progress, Update
from twinbench.service.building import build_guest

_COMMAND = (sys.executable, "-P", "-m", "twinbench.service.builder")


class Builder:
    """`run` waits for the build. Any other thread may `cancel` it."""

    def __init__(self) -> None:
        self._child: subprocess.Popen[str] | None = None
        self.cancelled = False

    def run(self, definition: ImageDefinition, progress: Progress, refresh: bool = False) -> None:
        hint = f"Try `twinbench build guest --image {definition.name}`."
        failure = BuildError("The build ended early.", hint)
        with subprocess.Popen(
            [*_COMMAND, definition.model_dump_json(), str(int(refresh))],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
            start_new_session=True,
        ) as child:
            assert child.stdout is not None
            self._child = child
            if self.cancelled:
                child.terminate()
            for kind, *fields in map(json.loads, child.stdout):
                if kind == "progress":
                    progress(Update(*fields))
                else:
                    failure = BuildError(*fields)
        if child.returncode:
            raise failure

    def cancel(self) -> None:
        self.cancelled = True
        if self._child:
            self._child.terminate()


def _tell(*words: object) -> None:
    with contextlib.suppress(OSError):  # nobody is watching any more
        os.write(sys.stdout.fileno(), f"{json.dumps(words)}\n".encode())


def main(definition: str, refresh: str) -> None:
    def progress(update: Update) -> None:
        _tell("progress", *update._replace(line=update.line[:500]))

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the build tidies up
    try:
        build_guest(ImageDefinition.model_validate_json(definition), progress, refresh == "1")
    except TwinbenchError as error:
        _tell("error", error.message, error.hint)
        sys.exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
