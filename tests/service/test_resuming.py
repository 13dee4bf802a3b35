"""What a run checks of its image and its host, before it adds a round."""

import contextlib

import pytest

from tests.support.cache import booting_from, cache_image, cache_kernel
from tests.support.hosts import MadeUpBackend, kvm_host
from tests.support.runs import MadeUpRun, make_host
from twinbench.build.boot_files import find_boot_files
from twinbench.errors import BuildError, RefusedError
from twinbench.execution.host_watch import refuse_changed_host
from twinbench.host.facts import read_facts
from twinbench.model.requests import Order
from twinbench.service import starting
from twinbench.service.steering import steer
from twinbench.store.reader import Run
from twinbench.store.writer import RunWriter


@pytest.fixture
def backend(monkeypatch):
    return MadeUpBackend(kvm_host()).register(monkeypatch)


@pytest.fixture
def stopped(tmp_path, backend, monkeypatch):
    """The file of a run that nothing keeps from being resumed, its image and its kernel."""
    image, kernel, host = cache_image("a"), cache_kernel("b"), kvm_host()
    bench = make_host(versions=host.versions)
    with MadeUpRun(tmp_path / "a1b2c3d4.db", bench=bench, build=booting_from(image, kernel)) as run:
        run.writer.begin_attempt(1, [], read_facts())
        run.end("stopped")
    monkeypatch.setattr(starting, "spawn_runner", lambda *_: None)
    return run.path, image, kernel


def state(run_file):
    with Run(run_file) as run:
        return run.status(live=True).state


def test_a_run_resumes_when_nothing_has_changed(stopped):
    steer([stopped[0]], Order("resume"))
    assert state(stopped[0]) == "running"


@pytest.mark.parametrize("fact", ["kernel", "microcode", "cpus", "governor", "vulnerabilities"])
def test_it_is_refused_on_a_host_that_would_measure_differently(stopped, backend, fact):
    on_remote_host(backend, **{fact: "another"})
    with pytest.raises(RefusedError, match=f"host has changed.*{fact}"):
        steer([stopped[0]], Order("resume"))
    assert state(stopped[0]) == "stopped"


def on_remote_host(backend, **changes):
    backend.host = kvm_host(facts=read_facts().changed(**changes))


def test_it_is_refused_on_a_remote_host_that_has_another_kernel(stopped, backend):
    on_remote_host(backend, kernel="6.99.1")
    with pytest.raises(RefusedError, match=r"host has changed.*kernel"):
        steer([stopped[0]], Order("resume"))


def test_another_runs_guests_do_not_make_it_another_host(stopped, backend):
    lines = read_facts().vulnerabilities | {"itlb_multihit": "KVM: Mitigation: Split huge pages"}
    on_remote_host(backend, vulnerabilities=lines)
    steer([stopped[0]], Order("resume"))
    assert state(stopped[0]) == "running"


def test_it_says_so_if_the_remote_hosts_kernel_cannot_be_told(stopped, backend, monkeypatch):
    on_remote_host(backend, kernel=None, governor=None, vulnerabilities=None)
    monkeypatch.setattr(Run, "round_seconds", lambda _: [1.0])
    steer([stopped[0]], Order("resume", 1))
    with Run(stopped[0]) as run:
        assert "cannot tell whether the host was rebooted" in run.events()[0].text


def test_it_is_refused_once_this_machine_has_changed(stopped):
    with RunWriter(stopped[0]) as writer:
        writer.begin_attempt(1, [], read_facts().changed(microcode="0x0"))
    with pytest.raises(RefusedError, match="microcode"):
        steer([stopped[0]], Order("resume"))


def test_it_is_refused_under_another_qemu(stopped, backend):
    backend.host = kvm_host(versions={"qemu": "11.0.0"})
    with pytest.raises(RefusedError, match="versions"):
        steer([stopped[0]], Order("resume"))


def test_it_is_refused_once_its_image_has_been_rebuilt(stopped):
    cache_image("a", content="today's packages")
    with pytest.raises(RefusedError, match="gone or rebuilt"):
        steer([stopped[0]], Order("resume"))


@pytest.mark.parametrize(
    ("file", "advice"),
    [("disk.qcow2", "--refresh"), ("bzImage", "Delete"), ("digests.json", "Delete")],
)
def test_one_changed_byte_in_an_image_or_a_kernel_is_found(stopped, tmp_path, file, advice):
    run_file, image, kernel = stopped
    path = (image.folder if file == "disk.qcow2" else kernel) / file
    path.write_bytes(b"?" + path.read_bytes()[1:])
    with Run(run_file) as run, pytest.raises(BuildError, match=f"damaged: {file}") as caught:
        find_boot_files(run.spec.built, {}, tmp_path)
    assert advice in caught.value.hint


def test_a_kernel_that_has_lost_its_digests_is_not_taken_on_trust(stopped, tmp_path):
    (stopped[2] / "digests.json").unlink()
    with Run(stopped[0]) as run, pytest.raises(BuildError, match="damaged"):
        find_boot_files(run.spec.built, {}, tmp_path)


@pytest.mark.parametrize("accelerator", ["kvm", "qemu"])
def test_a_run_placed_by_an_earlier_release_goes_on_only_if_emulated(
    tmp_path, backend, accelerator
):
    backend.host = kvm_host(accelerator=accelerator)
    bench = make_host(versions=backend.host.versions, accelerator=accelerator)
    bench = bench.changed(placement=bench.placement.changed(cores=()))
    with MadeUpRun(tmp_path / "a1b2c3d4.db", bench=bench) as run:
        refusal = pytest.raises(RefusedError, match="An earlier release began this run")
        with refusal if accelerator == "kvm" else contextlib.nullcontext():
            refuse_changed_host(run.writer, backend)
