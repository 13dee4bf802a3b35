"""The nginx workload against a real nginx."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.support.native import bake, serving, skip_without
from twinbench import paths


@pytest.fixture
def prefix(tmp_path):
    skip_without("nginx", "wrk", "openssl", "pgrep")
    if os.geteuid():
        pytest.skip("nginx must be able to make its folders")
    bake("http-load", tmp_path)
    return tmp_path


def count_accepted():
    names, values = (
        x.split() for x in Path("/proc/net/snmp").read_text().splitlines() if x.startswith("Tcp:")
    )
    return int(values[names.index("PassiveOpens")])


@pytest.mark.parametrize("tls", [False, True])
@pytest.mark.parametrize("keep_alive", [True, False])
def test_each_kind_of_connection_gives_whole_objects(prefix, tls, keep_alive):
    with serving("nginx", prefix, tls=tls, keep_alive=keep_alive, connections=4) as arm:
        earlier = count_accepted()
        values, printed = arm.run_trial(0.5)
        accepted = count_accepted() - earlier
    assert ("@ https://" in printed.text) == tls and printed["missing_bytes"] == 0
    assert (accepted > 0.9 * values["throughput"]) != keep_alive


@pytest.mark.parametrize("params", [{"tls": True}, {"keep_alive": False}])
def test_a_pause_shows_in_the_percentiles(prefix, params):
    with serving("nginx", prefix, connections=8, **params) as arm:
        values, printed = arm.run_trial(2.5, paused=(1.2, 0.8), rate=100)
    assert printed.due == 250
    assert values["p99"] > 700 and values["loss"] == 0


@pytest.mark.parametrize(
    ("changes", "busy", "said"),
    [
        ({}, 195, "limited=0\n"),
        ({}, 170, ""),
        ({"TB_KEEP_ALIVE": "1"}, 195, ""),
        ({"TB_TLS": "0"}, 195, ""),
        ({"TB_RATE": "50"}, 195, ""),
    ],
)
def test_only_workers_that_are_full_of_handshakes_overrule_the_driver(
    tmp_path, changes, busy, said
):
    fakes = {"pgrep": ":", "awk": f"cat {tmp_path}/now"}
    for name, body in fakes.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    env = {
        **{"TB_TLS": "1", "TB_KEEP_ALIVE": "0", "TB_RATE": "0", "TB_SECONDS": "1.5"},
        **{"TB_CONNECTIONS": "8", "TB_ARM_ADDRESS": "127.0.0.1", "TB_SCRATCH": str(tmp_path)},
        "PATH": f"{tmp_path}:{os.environ['PATH']}",
    }

    def run(step, ticks):
        (tmp_path / "now").write_text(str(ticks))
        folder = paths.DATA / "workloads/nginx"
        return subprocess.check_output(
            ["sh", "pace.sh", step], cwd=folder, env=env | changes, text=True
        )

    assert (run("before", 1000), run("after", 1000 + busy)) == ("", said)
