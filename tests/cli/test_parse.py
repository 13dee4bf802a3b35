import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from tests.support.tool_outputs import GOOD, WRK
from twinbench.cli.parsing import MAX_MEBIBYTES, parse


def parsed(tool, content, *options):
    result = CliRunner().invoke(parse, [tool, "-", "--json", *options], input=content)
    assert result.exit_code == 0
    return json.loads(result.stdout)


def twinbench_parse(*arguments):
    command = [sys.executable, "-m", "twinbench", "parse", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_json_gives_each_metric_with_its_unit():
    result = parsed("wrk", WRK)
    assert (result["valid"], result["problem"]) == (True, None)
    assert result["metrics"]["p99"] == {"value": 1010, "unit": "ms"}


def test_an_invalid_trial_keeps_its_metrics_and_exits_zero():
    result = parsed("wrk", WRK + "  Non-2xx or 3xx responses: 4\n")
    assert (result["valid"], result["metrics"]["requests"]["value"]) == (False, 20000)
    assert "4 of 20000" in result["problem"]


@pytest.mark.parametrize("tool", [*GOOD, "dnsperf"])
@pytest.mark.parametrize("content", [b"", b"\xff\xfe\x00", bytes(range(256))])
def test_a_file_that_is_no_such_output_is_an_invalid_trial(tool, content):
    result = parsed(tool, content)
    assert (result["valid"], result["metrics"]) == (False, {})


@pytest.mark.parametrize("tool", GOOD)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_a_file_saved_on_windows_reads_the_same(tool, encoding):
    result = parsed(tool, GOOD[tool].replace("\n", "\r\n").encode(encoding))
    assert result["valid"]
    assert result == parsed(tool, GOOD[tool])


def test_text_gives_the_verdict_and_then_a_table(tmp_path):
    (tmp_path / "saved").write_text(WRK)
    result = twinbench_parse("wrk", tmp_path / "saved")
    lines = [line.split() for line in result.stdout.splitlines()]
    assert result.returncode == 0
    assert lines[:3] == [["Valid", "trial"], [], ["throughput", "10,000.5", "req/s"]]


@pytest.mark.parametrize(
    ("tool", "name", "told"),
    [("fio", "absent", "No such file"), ("ab", "huge", "iperf3"), ("fio", "huge", "over 16 MiB")],
)
def test_bad_input_exits_two_with_its_cause(tmp_path, tool, name, told):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate((MAX_MEBIBYTES << 20) + 1)
    result = twinbench_parse(tool, tmp_path / name, "--json")
    assert (result.returncode, result.stdout) == (2, "")
    assert told in result.stderr


def test_a_pattern_or_a_path_reads_any_other_tool():
    by_pattern = parsed("regex", "a=b: 7 ops\n", "--pattern", r"rate=a=b: (\S+)")
    by_path = parsed("json", '{"a": [7]}', "--path", "rate=a[0]")
    assert by_pattern == by_path
    assert (by_path["valid"], by_path["metrics"]["rate"]["value"]) == (True, 7)


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["regex"], "Add --pattern NAME=PATTERN"),
        (["wrk", "--path", "a=b"], "The wrk parser reads no path"),
        (["regex", "--pattern", "(.)"], "needs a name"),
        (["json", "--path", "a=b", "--path", "a=c"], "a name of its own"),
        (["regex", "--pattern", "a=("], "no valid pattern"),
    ],
)
def test_a_wrong_pattern_or_path_is_a_usage_error(arguments, told):
    result = twinbench_parse(*arguments, __file__)
    assert (result.returncode, told in result.stderr) == (2, True)
