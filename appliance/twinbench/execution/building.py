"""The image, kernels and own images of a run: found in the cache, or built when its turn comes."""

import contextlib
import signal
from collections.abc import Callable, Iterator
from pathlib import Path

from twinbench.build.cache import Progress
from twinbench.build.image import build_image
from twinbench.build.kernel import build_kernel
from twinbench.build.own_files import find_kernel_sources, find_own_files
from twinbench.build.own_image import digest_image, import_image
from twinbench.errors import RefusedError
from twinbench.execution.build_queue import find_built
from twinbench.execution.steering import Steering
from twinbench.model.image import ImageDefinition
from twinbench.model.spec import Spec, StoredKernel, Unbuilt
from twinbench.model.status import Activity
from twinbench.store.writer import RunWriter


def with_cached(spec: Spec, image: ImageDefinition, folder: Path) -> Spec:
    """Or, if the cache lacks any of it, with what its runner needs to build it."""
    built = find_built(lambda progress: _build(spec, image, folder, progress))
    if built:
        return built
    digests = _digest_own_files(spec, folder)
    unbuilt = Unbuilt(image=image.model_dump(mode="json"), folder=str(folder), digests=digests)
    return spec.model_copy(update={"unbuilt": unbuilt})


def build_for_run(writer: RunWriter, steering: Steering, show: Progress = lambda *_: None) -> None:
    spec, unbuilt = writer.spec, writer.spec.unbuilt
    assert unbuilt
    image, folder = ImageDefinition.model_validate(unbuilt.image), Path(unbuilt.folder)

    def progress(step: str, line: str) -> None:
        show(step, line)
        if not line:
            writer.update(activity=Activity(phase="building", detail=step))

    progress("Looking for the image", "")
    with _checked_every_second(steering.checkpoint):
        built = _build(spec, image, folder, progress)
        now = _digest_own_files(spec, folder)
    if changed := [name for name, digest in unbuilt.digests.items() if now[name] != digest]:
        raise RefusedError(
            f"{', '.join(changed)} changed while the run was waiting for its turn.",
            "Put it back and resume the run, or start a new one. Give each run its own copy.",
        )
    writer.fit(built, writer.status().budget, writer.files())


def _build(spec: Spec, definition: ImageDefinition, folder: Path, progress: Progress) -> Spec:
    own_kernels, own_images = find_own_files(spec.plan, folder)
    image = build_image(definition, progress)
    imported = {name: import_image(path, progress).name for name, path in own_images.items()}
    kernels = {}
    for name, source in find_kernel_sources(spec.plan, own_kernels, image).items():
        kernel = build_kernel(source, image, progress)
        kernels[name] = StoredKernel(folder=kernel.folder.name, release=kernel.release)
    found = {"image": image.manifest.model_dump(), "kernels": kernels, "own_images": imported}
    return spec.model_copy(update=found | {"unbuilt": None})


def _digest_own_files(spec: Spec, folder: Path) -> dict[str, str]:
    kernels, images = find_own_files(spec.plan, folder)
    digests = {name: source.digest() for name, source in kernels.items()}
    return digests | {name: digest_image(path) for name, path in images.items()}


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
