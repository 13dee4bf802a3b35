"""The build that a run begins with, where the cache lacks something."""

import contextlib
import signal
from collections.abc import Callable, Iterator
from pathlib import Path

from twinbench.build.for_plan import build_for_plan, digest_own_files
from twinbench.errors import RefusedError
from twinbench.execution.steering import Steering
from twinbench.model.spec import Unbuilt
from twinbench.model.status import Activity
from twinbench.progress import Progress, Update
from twinbench.store.writer import RunWriter


def build_for_run(writer: RunWriter, steering: Steering, show: Progress = lambda *_: None) -> None:
    spec, unbuilt = writer.spec, writer.spec.measured.build
    assert isinstance(unbuilt, Unbuilt)
    folder, cpu = Path(unbuilt.folder), spec.measured.host.processor

    def progress(update: Update) -> None:
        show(update)
        if not update.line:
            writer.update(activity=Activity(phase="building", detail=update.step))

    progress(Update("Looking for the image"))
    with _checked_every_second(steering.checkpoint):
        built = build_for_plan(spec.plan, unbuilt.image, folder, progress, cpu, unbuilt.containers)
        now = digest_own_files(spec.plan, folder, cpu)
    if changed := [name for name, digest in unbuilt.digests.items() if now[name] != digest]:
        raise RefusedError(
            f"{', '.join(changed)} changed while the run was waiting for its turn.",
            "Put it back and resume the run, or start a new one. Give each run its own copy.",
        )
    writer.replace_spec(spec.changed(origin=spec.measured.changed(build=built)))


@contextlib.contextmanager
def _checked_every_second(checkpoint: Callable[[], None]) -> Iterator[None]:
    """A build can be silent for minutes. Once the checkpoint has raised, it tidies up in peace."""

    def check(*_: object) -> None:
        checkpoint()
        signal.alarm(1)

    before = signal.signal(signal.SIGALRM, check)
    signal.alarm(1)
    try:
        yield
    finally:
        signal.signal(signal.SIGALRM, signal.SIG_IGN)  # first, or `check` could set it again
        signal.alarm(0)
        signal.signal(signal.SIGALRM, before)
