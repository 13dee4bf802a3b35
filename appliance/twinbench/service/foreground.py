"""A run's build in the command that submitted it, where sudo can ask for a password."""

from functools import partial
from pathlib import Path

from twinbench.build.image import find_image
from twinbench.build.rootfs import needs_sudo
from twinbench.execution.building import build_for_run
from twinbench.execution.control import listen, serve_orders
from twinbench.execution.job import end_run
from twinbench.execution.queueing import show_waiting
from twinbench.execution.steering import Steering
from twinbench.machines.local_queue import QueuePlace
from twinbench.model.spec import Spec, Unbuilt
from twinbench.progress import Progress, Update
from twinbench.store.ownership import private_file
from twinbench.store.writer import RunWriter


def needs_terminal(spec: Spec) -> bool:
    build = spec.measured.build
    return isinstance(build, Unbuilt) and not find_image(build.image) and needs_sudo()


def build_in_foreground(run_file: Path, place: QueuePlace, progress: Progress) -> bool:
    """It can be steered meanwhile, as a runner can. False if the run has ended."""
    with RunWriter(run_file) as writer, listen(run_file) as listener:
        steering = Steering(writer)
        serve_orders(listener, steering.submit)
        if place.count_ahead():
            progress(Update("Waiting for its turn to build. This command must stay, for sudo"))
        try:
            with place.turn(partial(show_waiting, writer, steering)):
                build_for_run(writer, steering, progress)
            steering.between_trials()
        except Exception as error:
            end_run(writer, steering, error)
            return False
        finally:
            private_file(run_file, ".sock").unlink(missing_ok=True)
    return True
