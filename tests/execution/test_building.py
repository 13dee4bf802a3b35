"""A run that is submitted before its image and kernels exist."""

import secrets
import time
from types import SimpleNamespace

import pytest

from tests.support.cache import cache_image
from tests.support.runs import MadeUpRun
from twinbench.build import for_plan
from twinbench.build.definition import find_definition
from twinbench.errors import BuildError, RefusedError, RunEnded
from twinbench.execution import building
from twinbench.execution.control import send_order
from twinbench.execution.steering import Steering
from twinbench.machines.local_queue import QueuePlace
from twinbench.model.requests import Order
from twinbench.progress import Update
from twinbench.service.foreground import build_in_foreground
from twinbench.store.reader import Run


@pytest.fixture
def submitted(tmp_path, monkeypatch):
    """Its second arm has a kernel of the operator's own. `meanwhile` is called in the build."""
    image, state = cache_image("a"), SimpleNamespace(meanwhile=lambda: None)
    (tmp_path / "mine.deb").write_text("first")

    def build_image(_definition, progress):
        progress(Update("Image base, step 1 of 4"))
        state.meanwhile()
        return image

    kernel = SimpleNamespace(folder=tmp_path / "k", release="6.99")
    monkeypatch.setattr(for_plan, "build_image", build_image)
    monkeypatch.setattr(for_plan, "find_kernel_sources", lambda _plan, own, _image: own)
    monkeypatch.setattr(for_plan, "build_kernel", lambda *_: kernel)
    with MadeUpRun(tmp_path / "a1b2c3d4.db") as run:
        control, arm = run.spec.plan.arms
        arms = control, arm.changed(kernel="mine.deb")
        spec = run.spec.changed(plan=run.spec.plan.changed(arms=arms))
        build = for_plan.find_build(spec.plan, find_definition("base"), tmp_path)
        run.writer.replace_spec(spec.changed(origin=spec.origin.changed(build=build)))
        state.path, state.steering = run.path, Steering(run.writer)
        state.build = lambda: building.build_for_run(run.writer, state.steering)
        yield state


def stored(submitted):
    with Run(submitted.path) as run:
        return run.spec, run.status().activity.detail


def test_it_shows_its_step_and_then_stores_what_it_built(submitted):
    steps = []
    submitted.meanwhile = lambda: steps.append(stored(submitted)[1])
    assert not stored(submitted)[0].built
    submitted.build()
    spec, _ = stored(submitted)
    assert spec.built.image.name == "base"
    assert (spec.built.kernels["mine.deb"].release, steps) == ("6.99", ["Image base, step 1 of 4"])


def test_a_kernel_that_was_replaced_while_it_waited_is_not_measured(submitted, tmp_path):
    (tmp_path / "mine.deb").write_text("second")
    with pytest.raises(RefusedError, match=r"mine\.deb changed while the run was waiting"):
        submitted.build()
    (tmp_path / "mine.deb").write_text("first")
    submitted.build()
    assert stored(submitted)[0].built


@pytest.mark.timeout(20, method="thread")  # the build has the alarm signal
def test_a_stop_ends_a_build_that_prints_nothing(submitted):
    submitted.meanwhile = lambda: (submitted.steering.submit(Order("stop")), time.sleep(60))
    with pytest.raises(RunEnded):
        submitted.build()
    assert not stored(submitted)[0].built


@pytest.fixture
def in_foreground(submitted):
    """As where the build needs sudo. Returns whether a runner should follow, and the status."""

    def in_foreground():
        with QueuePlace(f"qemu+ssh://{secrets.token_hex(8)}.invalid/system", "a1b2c3d4") as place:
            goes_on = build_in_foreground(submitted.path, place, lambda *_: None)
        with Run(submitted.path) as run:
            return goes_on, run.status()

    return in_foreground


def test_a_build_in_the_foreground_leaves_the_runner_nothing_to_build(submitted, in_foreground):
    assert in_foreground()[0]
    assert stored(submitted)[0].built


@pytest.mark.timeout(20, method="thread")
def test_it_can_be_stopped_from_another_terminal(submitted, in_foreground):
    submitted.meanwhile = lambda: (send_order(submitted.path, Order("stop")), time.sleep(60))
    goes_on, status = in_foreground()
    assert (goes_on, status.state) == (False, "stopped")


def test_its_failure_is_the_runs(submitted, in_foreground):
    def fail():
        raise BuildError("sudo does not work here.")

    submitted.meanwhile = fail
    goes_on, status = in_foreground()
    assert (goes_on, status.failure.message) == (False, "sudo does not work here.")
