"""Plans as people save, name and mistype them, through the whole command."""

import sys
import time
from pathlib import Path

import pytest

from tests.support.made_up_host import MadeUpHost
from twinbench.service import starting
from twinbench.service.starting import start_run
from twinbench.store.reader import Run

JOB = '[[workloads]]\nname = "job"\nrun = "true"\ntrials = 2\nwarmup = 0\n'
LONG = "x" * 300
RATES = list(range(100, 1100))
SIZES = [f"{size}k" for size in range(4, 1004)]


def plan(arm="", workload=JOB):
    return f'title = "Coût"\n[arms.a]\n[arms.b]\n{arm}\n{workload}\n'


@pytest.fixture
def stored(twinbench, monkeypatch):
    """Runs a plan's file as far as storing it, and returns the run's spec."""
    MadeUpHost(monkeypatch)
    monkeypatch.setattr(starting, "start_run", start_run)
    monkeypatch.setattr(starting, "spawn_runner", lambda *_: None)
    monkeypatch.setattr("twinbench.cli.following.conclude", lambda *_: None)

    def stored(name):
        with Run(Path(twinbench("run", name, "--detach", "--json").json["file"])) as run:
            return run.spec

    return stored


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
def test_the_run_keeps_the_plans_text_however_it_was_saved(stored, tmp_path, encoding):
    (tmp_path / "my.toml").write_text(plan(), encoding, newline="\r\n")
    assert stored("my.toml").plan_text.splitlines() == plan().splitlines()


@pytest.mark.parametrize("name", ["mes plans/coût 1.toml", "co\udcfbt/latin\udcb9.toml"])
def test_a_plans_path_may_have_spaces_and_accents_in_any_encoding(stored, tmp_path, name):
    path = tmp_path / name
    path.parent.mkdir()
    path.with_name("données 1.txt").write_text("x")
    path.write_text(plan(workload=f'{JOB}files = "données 1.txt"'))
    assert stored(name).plan.title == "Coût"


def test_a_workloads_name_may_have_an_accent_as_macos_stores_it(stored, tmp_path):
    (tmp_path / "my.toml").write_text(plan(workload=JOB.replace("job", "cafe\u0301")))
    assert stored("my.toml").points[0].workload == "cafe\u0301"


@pytest.mark.parametrize(
    ("text", "told"),
    [
        (plan('image = "~nobody-at-all/a.qcow2"'), "arms.b.image: "),
        (plan(f'image = "{LONG}"'), "arms.b.image: "),
        (plan(f'kernel = "{LONG}"'), "arms.b.kernel: "),
        (plan(f"vcpus = 0x{'f' * 9000}"), "too many digits"),
        (plan(workload=f'{JOB}params.a = {{kind = "text", default = "a"}}\na = inf'), "[1].a: "),
        (plan() + "#" * 10**7, "larger than 256 KiB"),
        (
            plan(workload=f'[[workloads]]\nname="syscall-rate"\nrate={RATES}\nworking_set={SIZES}'),
            "past 1000 points",
        ),
    ],
    ids=["no user", "long image", "long kernel", "hex", "infinite", "huge file", "huge sweep"],
)
def test_a_mistake_is_named_quickly_and_before_libvirt(
    twinbench, tmp_path, connections, text, told
):
    (tmp_path / "my.toml").write_text(text)
    started = time.process_time()
    ended = twinbench("run", "my.toml")
    assert (ended.status, connections) == (2, [])
    assert told in ended.err
    assert time.process_time() - started < 5


def test_an_overlong_name_is_no_plan(twinbench):
    ended = twinbench("check", LONG)
    assert (ended.status, "There is no plan file" in ended.err) == (2, True)


def test_a_stray_byte_in_a_command_line_is_blamed_on_that_line(twinbench):
    assert "--vary cmdline 'a': " in twinbench("compare", "a\udcff", "b", "-w", "syscall").err


def test_none_of_a_plans_commands_runs_on_the_controller(stored, tmp_path):
    started, watching = [], [True]
    starters = ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.fork")
    sys.addaudithook(
        lambda event, details: watching and event in starters and started.append(details)
    )
    command = f"'touch {tmp_path}/ran; $(touch {tmp_path}/ran)'"
    arm = "\n".join(f"{key} = {command}" for key in ("cmdline", "setup", "env.A"))
    keys = ["run", "before", "after", "requires", "description", "params.a.default"]
    keys += [f"{kind}.{key}" for kind in ("server", "backend") for key in ("prepare", "start")]
    lines = "".join(f"{key} = {command}\n" for key in keys)
    workload = f'[[workloads]]\nname = "job"\nparams.a.kind = "text"\n{lines}'
    (tmp_path / "my.toml").write_text(plan(arm, workload))
    try:
        spec = stored("my.toml")
    finally:
        watching.clear()  # a hook cannot be removed
    assert spec.points[0].definition.trial.run == command.strip("'")
    assert (started, (tmp_path / "ran").exists()) == ([], False)
