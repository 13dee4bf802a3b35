"""One guest, booted only to be asked what it is."""

import contextlib
import secrets
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from twinbench.build.cache import Progress
from twinbench.build.disks import make_payload
from twinbench.build.image import Image, build_image
from twinbench.build.kernel import Kernel, build_kernel
from twinbench.build.kernel_sources import find_image_source
from twinbench.build.own_image import write_adoption_seed
from twinbench.execution.build_queue import build_between_runs
from twinbench.machines.libvirt.context import BootFiles
from twinbench.machines.libvirt.guest import Guest
from twinbench.machines.libvirt.lab import open_lab
from twinbench.machines.local_queue import take_turn
from twinbench.mitigations.observation import Observation
from twinbench.plan.model import Arm
from twinbench.planning.proposal import Proposal
from twinbench.text import plural


def probe_guest(
    proposal: Proposal, arm: Arm, progress: Progress, checkpoint: Callable[[], None]
) -> Observation:
    with lone_guest(proposal, arm, progress, checkpoint) as guest:
        progress("Booting a guest to see which mitigations are active", "")
        guest.start()
        return guest.finish_boot()


@contextlib.contextmanager
def lone_guest(
    proposal: Proposal, arm: Arm, progress: Progress, checkpoint: Callable[[], None]
) -> Iterator[Guest]:
    """It waits for its turn like a run, which its boot would disturb. `checkpoint` may raise."""

    def build(progress: Progress) -> tuple[Image, Kernel]:
        image = build_image(proposal.image, progress)
        return image, build_kernel(find_image_source("default", image), image, progress)

    image, kernel = build_between_runs(build, progress)
    told: set[int] = set()

    def while_waiting(ahead: int, _step_aside: Callable[[], None]) -> None:
        checkpoint()
        if ahead not in told:
            told.add(ahead)
            progress(f"Waiting for its turn: {plural(ahead, 'run')} ahead on this host", "")

    def wait_behind(runs: list[str], step_aside: Callable[[], None]) -> None:
        while_waiting(len(runs), step_aside)

    bench, name = proposal.bench, secrets.token_hex(4)
    with (
        take_turn(bench.uri, "probe", while_waiting),
        tempfile.TemporaryDirectory() as work,
    ):
        supplies = BootFiles(
            image=image.folder,
            image_digest=image.digest,
            payload=make_payload(image, proposal.expansion.files, Path(work)),
            kernels={"default": kernel.folder},
            own_images={},
            write_seed=write_adoption_seed,
        )
        with open_lab(name, bench, (arm,), None, 0, supplies, checkpoint, wait_behind) as lab:
            guest = lab.arms[arm.name]
            try:
                guest.prepare()
                yield guest
            finally:
                guest.stop()
