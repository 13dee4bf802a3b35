"""The regex and json parsers."""

import pytest

from tests.support.tool_outputs import values
from twinbench.errors import PlanError
from twinbench.workloads.parsers import json_paths, regex


@pytest.mark.parametrize(
    ("text", "pattern", "value"),
    [
        ("rate: 1\r\nrate: 2.5e3\r\n", r"^rate: (\S+)$", 2500),
        ("rate: \x1b[32m7\x1b[0m  \n", r"^rate: (\d+)$", 7),
        ("10%\r20%\r", r"^(\d+)%", 20),
        ("GET,12,34\n", r"GET,(\d+),", 12),
        ("It took 12.\n", r"took (\d+)", 12),
        ("Read\n avg: 1\nWrite\n avg: -2\n", r"Write\n avg:(.*)", -2),
    ],
)
def test_a_pattern_s_last_match_counts(text, pattern, value):
    parsed = regex.parse(text, {"v": pattern})
    assert (parsed.problem, values(parsed)) == (None, {"v": value})


@pytest.mark.parametrize(
    ("text", "pattern", "told"),
    [
        ("other", r"rate: (\S+)", "nothing in the output matches the pattern for 'v'"),
        ("rate: 5\nrate: n/a", r"rate: (\S+)", "takes 'n/a' from 'rate: n/a'"),
        ("rate: 1,234.5", r"rate: (\S+)", "no plain number"),
        ("rate: inf", r"rate: (\S+)", "no plain number"),
        ("rate: 1,234.5", r"rate: ([\d.]+)", "only a part"),
        ("rate: 1.5e6", r"rate: ([\d.]+)", "only a part"),
        ("12.5 ms", r"(\d+) ms", "only a part"),
        ("1,234 ms", r"(\d+) ms", "only a part"),
        ("took 125 ms", r".*(\d+) ms", "only a part"),
        ("drift -3 ms", r"(\d+) ms", "only a part"),
    ],
)
def test_a_pattern_that_finds_no_whole_number_is_a_problem(text, pattern, told):
    parsed = regex.parse(text, {"v": pattern})
    assert (told in parsed.problem, parsed.metrics) == (True, {})


def test_a_pattern_that_would_never_end_is_stopped_and_named(monkeypatch):
    monkeypatch.setattr(regex, "CPU_SECONDS", 1)
    parsed = regex.parse("n=7 " + "a" * 80, {"fine": r"n=(\d)", "slow": r"(?:a+)+b(\d)"})
    assert "'slow' took too much time" in parsed.problem
    assert values(parsed) == {"fine": 7}


REPORT = (
    '[INFO] starting\n{"runs": [{"rate": 1}, {"rate": "2.5"}], "p": {"99.9": 3, "a b": 4}}\nbye'
)


@pytest.mark.parametrize(
    ("text", "path", "value"),
    [
        (REPORT, "runs[0].rate", 1),
        (REPORT, "runs.0.rate", 1),
        (REPORT, "$.runs[-1].rate", 2.5),
        (REPORT, '.p["99.9"]', 3),
        (REPORT, 'p."99.9"', 3),
        (REPORT, "p.a b", 4),
        ('[\n {"rate": 5}\n]', ".[0].rate", 5),
        ("[1] started\n[6, 7]\n", "[1]", 7),
        ('{"rate": 1}\n{"rate": 8}\n{"done": true}\n', "rate", 8),
    ],
)
def test_a_path_leads_to_its_number(text, path, value):
    parsed = json_paths.parse(text, {"v": path})
    assert (parsed.problem, values(parsed)) == (None, {"v": value})


@pytest.mark.parametrize(
    ("text", "path", "told"),
    [
        (REPORT, "run", "finds no 'run' in an object with the keys runs, p"),
        (REPORT, "runs[2].rate", "finds no '2' in a list of 2"),
        (REPORT, "runs", "leads to a list of 2, not to a number"),
        ('{"a": 1}\n{"a": null}', "a", "leads to null"),
        ('{"a": true}', "a", "leads to true"),
        ('{"a": NaN}', "a", "leads to NaN"),
        ('{"a": {"b": 1}, "a": {"b": 2}}', "a.b", "repeats the key 'a'"),
        ('{"a": 1}\n{"a": ', "a", "cut short"),
        ("a: 1", "a", "printed no JSON"),
    ],
)
def test_a_path_that_leads_to_no_number_is_a_problem(text, path, told):
    parsed = json_paths.parse(text, {"v": path})
    assert (told in parsed.problem, parsed.metrics) == (True, {})


@pytest.mark.parametrize(
    ("parser", "keys", "key", "told"),
    [
        ("regex", "unit = 's'", "metrics", "nothing to look for"),
        ("regex", "pattern = '('", "metrics[1].pattern", "no valid pattern"),
        ("regex", "pattern = '([[:digit:]]+)'", "metrics[1].pattern", "no valid pattern"),
        ("regex", r"pattern = '\d+'", "metrics[1].pattern", "this has 0"),
        ("regex", r"pattern = '(\d+(\.\d+)?)'", "metrics[1].pattern", "this has 2"),
        ("regex", "pattern = '(.)', source = 'a'", "metrics[1].source", "not both"),
        ("pairs", "pattern = '(.)'", "metrics[1].pattern", "the pairs parser reads no pattern"),
        ("json", "path = 'runs[].rate'", "metrics[1].path", "no path to one value"),
        ("json", "path = 'a..b'", "metrics[1].path", "no path to one value"),
    ],
)
def test_a_mistake_is_found_before_any_guest_boots(expanded, parser, keys, key, told):
    entry = f"name = 'own'\nrun = 'x'\nparser = '{parser}'\nmetrics = [{{ name = 'time', {keys} }}]"
    with pytest.raises(PlanError) as error:
        expanded(entry)
    assert (error.value.key, told in error.value.problem) == (f"workloads[1].{key}", True)
    assert error.value.hint


@pytest.mark.parametrize("number", ["1 234 567", "1'234'567"])
def test_the_first_group_of_a_numbers_digits_is_not_the_number(number):
    assert "only a part" in regex.parse(f"rate: {number}", {"a": r"rate: (\d+)"}).problem
