"""A run's place in its host's queue, from the moment it is submitted, through its build."""

import contextlib
import socket
from collections.abc import Callable, Iterator, Sequence

from twinbench.execution.building import build_for_run
from twinbench.execution.steering import Steering
from twinbench.machines.address import is_local
from twinbench.machines.local_queue import HERE, QueuePlace
from twinbench.model.spec import Spec
from twinbench.model.status import Activity
from twinbench.store.writer import RunWriter


@contextlib.contextmanager
def take_places(spec: Spec) -> Iterator[tuple[QueuePlace, QueuePlace]]:
    """Where it builds, which is this machine, and where it measures. Often they are one."""
    with contextlib.ExitStack() as stack:
        measuring = building = stack.enter_context(QueuePlace(spec.measured.host.uri, spec.id))
        if not spec.built and not is_local(spec.measured.host.uri):
            building = stack.enter_context(QueuePlace(HERE, "build"))
        yield building, measuring


@contextlib.contextmanager
def wait_for_turn(
    writer: RunWriter, steering: Steering, passed_on: Sequence[socket.socket] = ()
) -> Iterator[None]:
    """`passed_on` are the places that were taken when the run was submitted."""
    with take_places(writer.spec) as (building, measuring):
        for held in passed_on:
            with held:
                for place in {building, measuring}:
                    place.take_over(held)

        def tell_queue() -> None:
            status = writer.status().changed(activity=Activity())
            left = writer.spec.seconds_left(status, writer.round_seconds())
            measuring.expect(None if status.state == "paused" or not writer.spec.built else left)

        def while_waiting(ahead: int, step_aside: Callable[[], None]) -> None:
            def leave_both() -> None:
                step_aside()
                measuring.close()

            show_waiting(writer, steering, ahead, leave_both)
            measuring.hold()

        steering.on_change = tell_queue
        tell_queue()
        if not writer.spec.built:
            with building.turn(while_waiting):
                build_for_run(writer, steering)
            tell_queue()
        if building is not measuring:
            building.close()
        with measuring.turn(while_waiting):
            yield


def show_waiting(
    writer: RunWriter, steering: Steering, ahead: int, step_aside: Callable[[], None]
) -> None:
    """A run that is paused while it waits lets later ones pass."""
    if writer.status().activity.ahead != ahead:
        writer.update(activity=Activity(ahead=ahead))
    steering.between_trials(step_aside)
