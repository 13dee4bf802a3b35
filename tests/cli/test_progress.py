"""What slow work prints, in a pipe and on a terminal."""

import os
import sys
import time
from types import SimpleNamespace

import pytest

from tests.bench.viewing import on_terminal
from tests.support.runs import MadeUpRun
from twinbench.cli import output, plain
from twinbench.model.status import Activity
from twinbench.progress import Update
from twinbench.store.reader import Run

BUILD = """
from twinbench.build import rootfs
from twinbench.cli import output
from twinbench.progress import Update
output._TICK_SECONDS = 0.05
rootfs.os.geteuid, rootfs._can_unshare = lambda: 1000, lambda: False
with output.build_progress() as progress:
    progress(Update("Step one"))
    progress(Update("Step one", "Unpacking\\x1b[2J " + "長" * 200))
    input()
    rootfs.as_root(lambda line: progress(Update("Step one", line)))
    progress(Update("Step two"))
    input()
input("over")
"""


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr(output, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


def test_in_a_pipe_a_build_prints_its_steps_and_a_sign_of_life_while_it_is_silent(
    clock, monkeypatch, capfd
):
    monkeypatch.setattr(output, "_TICK_SECONDS", 0.01)
    said = ""
    with output.build_progress() as progress:
        progress(Update("Installing"))
        for number in range(1000):
            progress(Update("Installing", f"line {number}"))
        clock.now = 95
        while "line" not in said:
            time.sleep(0.05)
            said += capfd.readouterr().err
    assert said == "[0:00] Installing\n[1:35]   line 999\n"


def test_a_night_has_few_signs_of_life_and_none_is_more_than_five_minutes_after_the_last(
    clock, capsys
):
    pulse, times = output.Pulse(), [0]
    for clock.now in range(0, 8 * 3600, 5):
        pulse.beat("measuring")
        times += [clock.now] * bool(capsys.readouterr().err)
    assert times[:3] == [0, 30, 60] and len(times) < 130
    assert max(times[at + 1] - times[at] for at in range(len(times) - 1)) == 300


def test_on_a_terminal_one_line_ticks_and_makes_way_for_sudo(tmp_path):
    (tmp_path / "sudo").write_text("#!/bin/sh\nprintf Password:; sleep 1.5; echo taken\n")
    (tmp_path / "sudo").chmod(0o755)
    environment = os.environ | {"TERM": "xterm", "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    with on_terminal([sys.executable, "-X", "utf8", "-c", BUILD], environment, (40, 24)) as screen:
        painted = screen.sees("Unpacking") + screen.sees("Unpacking", "長")
        first, *drawn = painted.decode(errors="ignore").split("\r\x1b[K")
        assert first.endswith("Step one\r\n") and drawn[0][6:] == f"   Unpacking {'長' * 10}"
        assert drawn[0][:6] != drawn[1][:6]
        screen.press("\n")
        assert b"needs sudo.\r\nPassword:taken\r\n" in screen.sees("Step two", "still going")
        screen.press("\n")
        assert screen.sees("over").endswith(b"\r\x1b[Kover")


@pytest.fixture
def follow(tmp_path, monkeypatch, capsys):
    """The lines of a run that goes on by one `yield` of `life` between two looks."""

    def follow(life, **options):
        with MadeUpRun(tmp_path / "a1b2c3d4.db", **options) as run, Run(run.path) as reader:
            steps = life(run)
            waiting = SimpleNamespace(sleep=lambda _: next(steps, "over") and run.end())
            monkeypatch.setattr(plain, "time", waiting)
            plain.follow_in_lines([reader])
        return capsys.readouterr().err.splitlines()

    return follow


def measure_rounds(run, count):
    for _ in range(count):
        run.writer.update(activity=Activity(phase="booting"))
        yield
        run.begin_round()
        for point in run.spec.points:
            run.measure(point.index)
            yield
        run.complete_round()
    yield


def test_a_run_prints_a_comparison_when_its_rounds_double_or_its_verdict_changes(follow, clock):
    lines = follow(lambda run: measure_rounds(run, 16), effects={"syscall": 0.1})
    ours = [line.split() for line in lines if line.startswith("  syscall after")]
    told = {int(words[3].rstrip(":")): words[-1] for words in ours}
    verdict_at = min(rounds for rounds, verdict in told.items() if verdict == "worse")
    assert (verdict_at, list(told)) == (3, [1, 2, 3, 4, 8, 16])
    assert sum(line.startswith("Round") for line in lines) == 2 and len(lines) < 30


def test_a_runs_build_shows_each_step_once_and_that_it_is_alive(follow, clock):
    def life(run):
        for step in ("Image base, step 1", "Image base, step 2"):
            run.writer.update(activity=Activity(phase="building", detail=step))
            for _ in range(4):
                yield
                clock.now += 10

    assert follow(life)[1:] == [
        "Image base, step 1",
        "[0:30]   Image base, step 1",
        "Image base, step 2",
        "[1:10]   Image base, step 2",
    ]


def test_each_pause_and_its_end_get_a_line(follow, clock):
    def life(run):
        yield from measure_rounds(run, 1)
        for state in ("paused", "running") * 2:
            run.writer.update(state=state)
            yield

    assert follow(life)[-4:] == ["Paused", "Round 2 of at most 8: booting"] * 2
