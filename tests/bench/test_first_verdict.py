"""The real command and runner, on local labs whose trials print known times."""

import contextlib
import time

import pytest
from click.testing import CliRunner

from tests.bench import first_verdict
from tests.bench.first_verdict import Answer, describe, time_to_verdict
from tests.support.made_up_host import MadeUpHost
from twinbench import paths
from twinbench.cli.main import twinbench
from twinbench.errors import RefusedError
from twinbench.stats.judge import Judgement
from twinbench.store.catalog import list_runs, live_run_files

# Its last digits vary, or it would look like a coarse timer's.
COMPUTE = """
title = "A stand-in for computation"
trial.run = "awk -v w=${TB_WORK:-1} -v n=$$ 'BEGIN { printf \\"time=%f\\", 999 * w + n % 97 / 97 }'"
metrics = [{name = "time", unit = "ns", better = "lower"}]
scales.smoke = {trials = 4, warmup = 0}
scales.standard = {trials = 4, warmup = 0}
"""
IDENTICAL = "compare", "", "", "-w", "syscall"


@pytest.fixture
def host(tmp_path, monkeypatch):
    def command(*words):
        if words[0] == "build":
            return ""
        ended = CliRunner().invoke(twinbench, list(map(str, words)), catch_exceptions=False)
        return ended.stdout

    monkeypatch.setenv("TWINBENCH_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("TWINBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(first_verdict, "twinbench", command)
    monkeypatch.setattr(first_verdict, "LOOK_SECONDS", 0.05)
    with contextlib.closing(MadeUpHost(monkeypatch)) as host:
        for name in ("compute", "syscall"):
            (paths.home() / "workloads" / name).mkdir(exist_ok=True)
            (paths.home() / "workloads" / name / "workload.toml").write_text(COMPUTE)
        yield host


def test_each_case_is_timed_to_its_verdict_and_a_wrong_one_misses(host, tmp_path, monkeypatch):
    monkeypatch.setattr(first_verdict, "REPEATS", 1)
    large, tenth, none = first_verdict.measure(tmp_path)
    assert (large.met, tenth.met, none.met) == (False, True, True)
    assert large.measured.startswith("same after")  # pti costs nothing in a local lab
    assert len(list_runs()) == 3 and not live_run_files()


def test_it_gives_up_in_time_says_so_and_stops_the_run(host, monkeypatch):
    monkeypatch.setattr(first_verdict, "PATIENCE_SECONDS", 0)
    answer = time_to_verdict(*IDENTICAL)
    assert [run.state for run in list_runs()] == ["stopped"]
    assert describe("", [answer], "same").measured.startswith("no verdict after")


def test_a_run_that_ends_undecided_is_not_waited_for(host):
    started = time.monotonic()
    answer = time_to_verdict(*IDENTICAL, "--rounds", "1")
    assert (answer.judgement.verdict, answer.judgement.rounds) == ("undecided", 1)
    assert 0 < answer.seconds <= time.monotonic() - started


def test_a_run_that_fails_gives_no_figure(host):
    def refuse(_request):
        raise RefusedError("No guest came up.")

    host.backend.open_lab = refuse
    with pytest.raises(SystemExit, match="No guest came up"):
        time_to_verdict(*IDENTICAL)


@pytest.mark.parametrize(
    ("verdicts", "truth", "met", "start"),
    [
        (["worse"] * 3, "worse", True, "20 s (median of 10 s in 3 rounds, 20 s in"),
        (["worse", "undecided"], "worse", False, "worse after 10 s in 3 rounds, at +10.0%"),
        (["undecided"], "same", None, "no verdict after 10 s"),
        (["better"], "same", False, "better after 10 s"),
    ],
)
def test_only_right_verdicts_meet_the_target(verdicts, truth, met, start):
    answers = [
        Answer(seconds, Judgement(3, 0.1, verdict=verdict), False)
        for seconds, verdict in zip((10, 20, 90), verdicts, strict=False)
    ]
    figure = describe("", answers, truth)
    assert figure.met is met and figure.measured.startswith(start)
