"""The detached runner, as a program, with a local lab in place of libvirt's."""

import contextlib
import shutil
import sys
from pathlib import Path

from tests.support.local_lab import LocalLab
from twinbench import paths
from twinbench.execution import __main__ as runner
from twinbench.store.ownership import private_file


@contextlib.contextmanager
def open_local_lab(writer, steering):
    work = private_file(writer.path, ".work")
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir()
    try:
        lab = LocalLab(work, writer.spec, writer.files(), paths.AGENT)
        lab.checkpoint = steering.checkpoint
        yield lab
    finally:
        shutil.rmtree(work)


if __name__ == "__main__":
    runner.open_libvirt_lab = open_local_lab
    runner.main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
