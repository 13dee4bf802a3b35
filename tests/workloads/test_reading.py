import pytest

from tests.support.tool_outputs import PGBENCH, REDIS, SYSBENCH, WRK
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
PLAIN = "and needs a plain number such as 1234.5"


def read(stdout, status=0, stderr="", definition=CACHE, afterwards=""):
    return read_trial(
        definition, status=status, stdout=stdout, stderr=stderr, elapsed=1.5, afterwards=afterwards
    )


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
        ("rps=1,5\n", f"the last line for 'rps' is 'rps=1,5', {PLAIN}"),
        ("rps=0", "throughput is 0, not a positive number"),
        ("rps=-2", "throughput is -2, not a positive number"),
        ("rps=inf", "throughput is inf, not a positive number"),
        ("rps=nan", f"the last line for 'rps' is 'rps=nan', {PLAIN}"),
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


@pytest.mark.parametrize("name", ["rps", "errors", "hits"])
@pytest.mark.parametrize("value", ["1,234", "12.5 ms", "nan", ""])
@pytest.mark.parametrize("in_after", [False, True])
def test_a_last_value_that_is_no_number_leaves_no_earlier_one_standing(name, value, in_after):
    good, bad = "rps=5\nerrors=0\nhits=90\n", f"{name}={value}\ndone\n"
    reading = read(good, afterwards=bad) if in_after else read(good + bad)
    assert reading.problem == f"the last line for '{name}' is '{name}={value}', {PLAIN}"
    assert name not in reading.found


def test_words_may_come_before_a_number_and_after_one_that_is_not_used():
    reading = read("rps=1\nrps=soon\nrps=5\nhits=90\nstate=0\nstate=ok")
    assert (reading.problem, reading.values["throughput"]) == (None, 5)


def using(parser, *metrics):
    return Definition(name="tool", trial={"run": "load", "parser": parser}, metrics=metrics)


def test_a_line_without_a_number_takes_a_tool_s_away_too():
    reading = read(WRK + "throughput=n/a", definition=using("wrk", {"name": "throughput"}))
    assert (reading.values, "'throughput=n/a'" in reading.problem) == ({}, True)


@pytest.mark.parametrize(
    ("parser", "stdout", "name", "better", "value"),
    [
        ("pgbench", PGBENCH, "throughput", "higher", 2000),
        ("pgbench", PGBENCH, "latency", "lower", 4),
        ("sysbench", SYSBENCH, "events", "higher", 8000),
        ("sysbench", SYSBENCH, "p95", "lower", 0.4),
        ("redis-benchmark", REDIS, "set_throughput", "higher", 30000),
        ("valkey-benchmark", REDIS, "set_p99", "lower", 2.5),
    ],
    ids=lambda value: str(value)[:16],
)
def test_a_tool_s_metric_needs_only_its_name(parser, stdout, name, better, value):
    definition = using(parser, {"name": name})
    reading = read(stdout, definition=definition)
    assert (definition.primary.better, reading.problem, reading.values) == (
        better,
        None,
        {name: value},
    )


def test_a_name_that_a_tool_does_not_give_is_answered_with_those_that_it_does():
    reading = read(REDIS, definition=using("redis-benchmark", {"name": "get_throughput"}))
    assert "set_throughput" in reading.problem


def test_a_pattern_has_the_last_word_on_its_metric_and_pairs_give_the_rest():
    rate = {"name": "rate", "better": "higher", "pattern": r"^rate=(\S+) MB/s"}
    definition = using("regex", rate, {"name": "wrong"})
    reading = read("rate=1\nrate=7.5 MB/s\n", definition=definition, afterwards="wrong=0")
    assert (reading.problem, reading.values) == (None, {"rate": 7.5, "wrong": 0})
    assert read("rate=7.5 MB/s\nproblem=bad sum", definition=definition).problem == "bad sum"


def test_a_path_finds_its_metric():
    definition = using("json", {"name": "time", "path": "runs[-1].seconds"})
    assert read('{"runs": [{"seconds": 2}]}', definition=definition).values == {"time": 2}
