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

from twinbench.build.cache import Progress
from twinbench.build.image import Image, build_image
from twinbench.build.kernel import build_kernel
from twinbench.build.kernel_sources import find_image_source
from twinbench.errors import BuildError, TwinbenchError
from twinbench.execution.build_queue import build_between_runs
from twinbench.model.image import ImageDefinition

_COMMAND = (sys.executable, "-P", "-m", "twinbench.service.builder")


class Builder:
    """`run` waits for the build. Any other thread may `cancel` it."""

    def __init__(self) -> None:
        self._child: subprocess.Popen[str] | None = None
        self.cancelled = False

    def run(self, definition: ImageDefinition, progress: Progress, refresh: bool = False) -> None:
        failure = (
            "The build ended early.",
            f"Try `twinbench build guest --image {definition.name}`.",
        )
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
            for kind, first, second in map(json.loads, child.stdout):
                if kind == "progress":
                    progress(first, second)
                else:
                    failure = first, second
        if child.returncode:
            raise BuildError(*failure)

    def cancel(self) -> None:
        self.cancelled = True
        if self._child:
            self._child.terminate()


def build_guest(definition: ImageDefinition, progress: Progress, refresh: bool = False) -> Image:
    """With its default kernel, in this process."""

    def build(progress: Progress) -> Image:
        image = build_image(definition, progress, refresh)
        build_kernel(find_image_source("default", image), image, progress)
        return image

    return build_between_runs(build, progress)


def _tell(*words: str | None) -> None:
    with contextlib.suppress(OSError):  # nobody is watching any more
        os.write(sys.stdout.fileno(), f"{json.dumps(words)}\n".encode())


def main(definition: str, refresh: str) -> None:
    def progress(step: str, line: str) -> None:
        _tell("progress", step, line[:500])

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the build tidies up
    try:
        build_guest(ImageDefinition.model_validate_json(definition), progress, refresh == "1")
    except TwinbenchError as error:
        _tell("error", error.message, error.hint)
        sys.exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
