import pytest

from twinbench.workloads.definition import Definition
from twinbench.workloads.reading import read_trial

CACHE = Definition(
    name="cache",
    trial={"run": "load"},
    metrics=[
        {"name": "throughput", "source": "rps", "better": "higher"},
        {"name": "errors"},
        {"name": "wall", "source": "elapsed"},
    ],
    checks=[{"metric": "hits", "min": 85, "max": 95, "problem": "the hit ratio is off"}],
)


def read(stdout, status=0, stderr="", definition=CACHE):
    return read_trial(definition, status=status, stdout=stdout, stderr=stderr, elapsed=1.5)


def test_only_declared_metrics_are_kept_under_their_own_names():
    reading = read("rps=200\nerrors=0\nhits=85\nother=1")
    assert (reading.values, reading.problem) == (
        {"throughput": 200, "errors": 0, "wall": 1.5},
        None,
    )


@pytest.mark.parametrize("line", ["", "errors=nan"])
def test_a_secondary_metric_without_a_number_is_left_out(line):
    reading = read(f"rps=2\nhits=90\n{line}")
    assert (reading.values, reading.problem) == ({"throughput": 2, "wall": 1.5}, None)


def test_a_timed_command_may_print_anything():
    timed = Definition(name="job", trial={"run": "true", "parser": "elapsed"})
    reading = read("problem=none\nelapsed=9", definition=timed)
    assert (reading.values, reading.problem) == ({"time": 1.5}, None)


@pytest.mark.parametrize(
    ("stdout", "problem"),
    [
        ("", "the output has no number for 'rps': it is empty"),
        ("rps=1,5\n", "the output has no number for 'rps': it ends with 'rps=1,5'"),
        ("rps=0", "throughput is 0, not a positive number"),
        ("rps=-2", "throughput is -2, not a positive number"),
        ("rps=inf", "throughput is inf, not a positive number"),
        ("rps=nan", "throughput is nan, not a positive number"),
        ("rps=1\nhits=90\nproblem=wrong body", "wrong body"),
        ("rps=1\nhits=10", "the hit ratio is off (hits is 10, below 85)"),
        ("rps=1\nhits=100", "the hit ratio is off (hits is 100, above 95)"),
        ("rps=1", "the output has no number for 'hits', which is checked"),
        ("rps=1\nhits=nan", "the output has no number for 'hits', which is checked"),
    ],
)
def test_a_trial_that_does_not_prove_its_work_is_invalid(stdout, problem):
    assert read(stdout).problem == problem


@pytest.mark.parametrize(
    ("status", "stdout", "stderr", "problem"),
    [
        (127, "rps=1\nhits=90", "first\n\x1b[31mnot found\n", "exit status 127: not found"),
        (1, "problem=no server\nrps=1", "", "exit status 1: no server"),
        (2, "usage: load N", "", "exit status 2: usage: load N"),
        (-9, "", "", "killed by signal 9"),
    ],
)
def test_a_failed_command_is_invalid_with_its_last_words(status, stdout, stderr, problem):
    assert read(stdout, status, stderr).problem == problem
