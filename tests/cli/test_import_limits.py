"""Input past a limit is refused soon and in little memory. `pytest -s` shows the figures."""

import gzip
import json
import subprocess
import sys
from itertools import chain, repeat
from pathlib import Path

import pytest

from twinbench.importing.inputs import MAX_MEBIBYTES, MAX_WHOLE_MEBIBYTES
from twinbench.importing.measurements import MAX_ROWS
from twinbench.importing.tools.json_document import MAX_PARTS

MIB = 1 << 20
HEADER = "round,arm,workload,metric,value\n"
ROOT = "<PhoronixTestSuite>"
ENTRY = "<Result><Identifier>x</Identifier><Data><Entry><Value>1</Value><RawString>"
END = "</RawString></Entry></Data></Result></PhoronixTestSuite>"
ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
EXECUTION = json.dumps(
    {name: {"value": 0.011229349, "unit": "second"} for name in ("time_wall_clock", "time_user")}
    | {"exit_code": 0}
)
# A child's peak includes that of the process it was forked from, so a small one stands between.
MEASURE = """
import resource, subprocess, sys
status = subprocess.call([sys.executable, "-m", "twinbench", "import", *sys.argv[1:]])
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(status, used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6)
"""


def full_table(row, last):
    """As many rows as are allowed, so that only the last is one too many of something."""
    yield HEADER.replace("\n", ",host_wait,notes\n")
    yield from (f"{row(n)},{100 + n / 1000:.3f},0.01,{n:070}\n" for n in range(MAX_ROWS - 1))
    yield last


def several(count, text):
    return {f"{'ab'[n % 2]}-{n}": [text.replace("@", str(n))] for n in range(count)}


# Each gives the pieces of one file, or of several by their names.
EARLY = {
    "csv size": ("at most 128 MiB", lambda: chain([HEADER], repeat("x" * MIB, 129))),
    "csv rows": ("1,000,000 rows", lambda: [HEADER, "1,a,w,time,1\n" * (MAX_ROWS + 1)]),
    "csv long row": ("line 2 is longer", lambda: chain([HEADER], repeat("1," * MIB, 63))),
    "csv long header": ("line 1 is longer", lambda: repeat("\U0001f600" * MIB, 31)),
    "csv cell": ("a cell has over", lambda: [HEADER, "1,a,w,time,", "1" * 200_000]),
    "csv surplus cells": ("has 400004 cells", lambda: [HEADER, "1,a,w,time", ",1" * 400_000]),
    "csv columns": ("1,000 columns", lambda: [HEADER.strip(), ",x" * 5000]),
    "csv open quote": (
        "line 2: a",
        lambda: chain([HEADER, '1,"'], repeat("x" * 999 + "\n", 10**5)),
    ),
    "csv params": ("cannot be read", lambda: ["params,", HEADER, '{"a":' * 20_000, ",1,a,w,t,1"]),
    "csv utf-16": ("at most 16 MiB", lambda: repeat("a\0" * MIB, 60)),
    "gzip": ("at most 128 MiB", lambda: {"a.gz": repeat("0" * MIB, 200)}),
    "json size": ("at most 16 MiB", lambda: chain(['{"results":"'], repeat("x" * MIB, 127))),
    "json parts": ("keys and values", lambda: ['{"results":[', "{}," * 5 * MIB, "{}]}"]),
    "json objects": ("objects", lambda: ['{"benchmarks":[{"runs":[', "{}," * 400_000, "{}]}]}"]),
    "json nesting": ("nested too deeply", lambda: ['{"results":', "[" * 900_000]),
    "json digits": ("too many digits", lambda: ['{"results":', "1" * 15 * MIB, "}"]),
    "hyperfine arms": (
        "64 arms",
        lambda: [
            json.dumps({"results": [{"command": f"{n}", "times": [1]} for n in range(10**5)]})
        ],
    ),
    "google points": (
        "1,000 points",
        lambda: [
            json.dumps({"context": {}, "benchmarks": [{"name": f"{n}"} for n in range(10**5)]})
        ],
    ),
    "xml entities": ("DOCTYPE", lambda: [f'<!DOCTYPE a [<!ENTITY e0 "a">{ENTITIES}]><a>&e9;</a>']),
    "xml nesting": ("nested too deeply", lambda: [ROOT, "<a>" * 490_000]),
    "xml parts": ("tags and attributes", lambda: [ROOT, "<a/>" * 3 * MIB]),
    "xml trials": ("1,000,000 measurements", lambda: [ROOT, ENTRY, "1:" * 7 * MIB, END]),
    "go lines": ("1,000,000 lines", lambda: ["BenchmarkA 1 1 ns/op\n" * (MAX_ROWS + 1)]),
    "go long line": ("line 2 is longer", lambda: chain(["goos: linux\n"], repeat("x" * MIB, 127))),
    "go metrics": ("64 metrics", lambda: ["BenchmarkA 1", *(f" 1 u{n}" for n in range(10**5))]),
}
LATE = {
    "csv arms": ("64 arms", lambda: full_table(lambda n: f"1,a{n % 64},w,time", "1,b,w,time,1")),
    "csv results": (
        "100,000 results",
        lambda: full_table(lambda n: f"1,a{n % 3},w{n // 3 % 1000},m{n // 3000 % 64}", ""),
    ),
    "hyperfine 1 trials": (
        "1,000,000 measurements",
        lambda: several(
            2, '{"results":[{"command":"@","times":[' + "0.01234567," * 900_000 + "1]}]}"
        ),
    ),
    "hyperfine 2 arms": (
        "64 arms",
        lambda: several(
            65,
            '{"schema_version":2,"results":[{"command":"@","measurements":['
            + ",".join([EXECUTION] * 14_000)
            + "]}]}",
        ),
    ),
    "google trials": (
        "1,000,000 measurements",
        lambda: several(
            5,
            '{"context":@,"benchmarks":['
            + ",".join(['{"name":"A","real_time":1.5,"cpu_time":1.5}'] * 140_000)
            + "]}",
        ),
    ),
    "pyperf trials": (
        "1,000,000 measurements",
        lambda: several(
            5,
            '{"version":"1.0","metadata":{"name":"A","n":@},"benchmarks":[{"runs":['
            + ",".join(['{"values":[1.5,1.5,1.5]}'] * 140_000)
            + "]}]}",
        ),
    ),
    "xml files": (
        "1,000,000 measurements",
        lambda: several(2, ROOT + ENTRY + "1:" * 900_000 + "@" + END),
    ),
    "go trials": (
        "1,000,000 measurements",
        lambda: several(2, "BenchmarkA 1 1@ ns/op\n" * 600_000),
    ),
}


@pytest.mark.parametrize(
    ("said", "make", "patience"),
    [
        *(pytest.param(*case, 5, id=name) for name, case in EARLY.items()),
        *(pytest.param(*case, 30, id=name, marks=pytest.mark.slow) for name, case in LATE.items()),
    ],
)
def test_input_past_a_limit_is_refused_within_seconds_and_300_mb(
    said, make, patience, tmp_path, monkeypatch, request
):
    monkeypatch.setenv("TWINBENCH_HOME", str(tmp_path / "home"))
    files = made if isinstance(made := make(), dict) else {"input": made}
    for name, pieces in files.items():
        with (gzip.open if name.endswith(".gz") else open)(tmp_path / name, "wb") as file:
            file.writelines(piece.encode() for piece in pieces)
    command = [sys.executable, "-c", MEASURE, *files]
    ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    for name in files:
        (tmp_path / name).unlink()
    status, seconds, megabytes = map(float, ended.stdout.split()[-3:])
    print(f"{request.node.callspec.id}: {seconds:.1f} s of CPU, {megabytes:.0f} MB")
    assert said in ended.stderr
    assert (status, len(ended.stderr) < 1000) == (2, True)
    assert seconds < patience and megabytes < 300
    assert not list(tmp_path.glob("home/runs/*"))


def test_a_file_without_an_end_is_refused(twinbench):
    assert "at most 128 MiB" in twinbench("import", "/dev/zero").err


def test_the_stated_limits_are_the_codes_own(twinbench):
    stated = " ".join(twinbench("import", "--help").out.split())
    assert f"{MAX_MEBIBYTES} MiB and {MAX_ROWS:,} rows" in stated
    page = (Path(__file__).parents[2] / "docs" / "importing.md").read_text()
    for limit in (f"{MAX_MEBIBYTES} MiB", f"{MAX_WHOLE_MEBIBYTES} MiB", f"{MAX_PARTS:,} keys"):
        assert f"| {limit}" in page
