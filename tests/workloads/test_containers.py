"""Which of a workload's commands get which image and which runtime."""

import pytest

from twinbench.errors import PlanError
from twinbench.plan.reader import read_plan
from twinbench.planning.containers import refuse_idle_runtimes
from twinbench.workloads.expansion import expand

ARMS = 'arms.a = {}\narms.b.runtime = "gVisor"\n[[workloads]]\nname = "w"\n'


@pytest.fixture
def expanded(tmp_path):
    return lambda text: expand(read_plan(ARMS + text, "plan.toml"), tmp_path, "smoke")


@pytest.mark.parametrize(
    ("text", "containers", "under_runtime"),
    [
        ('container = "app:1"', {"trial": "app:1"}, ["trial"]),
        ('container = "docker://app:1"\nserver.ready = "true"', {"server": "app:1"}, ["server"]),
        ('backend.container = "db"', {"backend": "db"}, ["trial"]),
        ('container = "wrk"\non = "driver"', {"trial": "wrk"}, []),
        ('server.start = "serve"', {}, ["server"]),
        ('server.prepare = "fill"', {}, ["trial"]),
        ('container = "app:1"\nserver.prepare = "fill"', {"trial": "app:1"}, ["trial"]),
    ],
)
def test_an_image_goes_to_the_server_or_else_to_the_trial(
    expanded, text, containers, under_runtime
):
    [point] = expanded(f'run = "true"\n{text}').points
    assert (point.definition.containers, point.definition.under_runtime) == (
        containers,
        under_runtime,
    )


def test_an_archive_beside_a_workload_is_found_there_and_does_not_travel_as_a_file(
    expanded, tmp_path
):
    (folder := tmp_path / "w").mkdir()
    (folder / "workload.toml").write_text('container = "docker-archive:app.tar"')
    (folder / "app.tar").write_text("image")
    found = expanded('path = "w"')
    trial = found.points[0].definition.trial
    assert (trial.container, trial.run) == (f"docker-archive:{folder}/app.tar", 'exec "$@"')
    assert list(found.files) == ["w/workload.toml"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('container = "app.tar"', "container.*names no container image"),
        ('container = "--help"', "names no container image"),
        ('container = "oci-archive:gone.tar"', "container.*there is no file 'gone.tar'"),
        ('container = "a"\nserver.container = "b"', "the server names one too"),
        ('container = "a"\nimage = "machine"', "machine's own software"),
    ],
)
def test_a_mistake_is_named(expanded, text, message):
    with pytest.raises(PlanError, match=message):
        expanded(f'run = "true"\n{text}')


def test_a_runtime_with_nothing_to_run_is_refused(expanded):
    points = expanded(text := 'run = "true"\non = "driver"').points
    with pytest.raises(PlanError, match=r"arms.b.runtime.*starts nothing in the arm"):
        refuse_idle_runtimes(read_plan(ARMS + text, "plan.toml"), points)
