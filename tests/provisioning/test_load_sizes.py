"""The options that the shipped load generators get, for each size of arm and driver."""

import itertools
import os
import subprocess

import pytest

from twinbench import paths
from twinbench.plan.reader import read_plan
from twinbench.workloads.expansion import expand


@pytest.fixture
def options(tmp_path):
    def options(workload, vcpus, driver_cpus, **params):
        written = "".join(f"{name} = {value!r}\n" for name, value in params.items())
        text = f"arms = {{a = {{}}, b = {{}}}}\n[[workloads]]\nname = {workload!r}\n{written}"
        [point] = expand(read_plan(text, "load.toml"), tmp_path, "standard").points
        fakes = dict.fromkeys(
            ("dnsperf", "wrk", "pgbench", "iperf3"), f'echo "$@" >{tmp_path}/seen'
        )
        for name, body in (fakes | {"nproc": f"echo {driver_cpus}"}).items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
            (tmp_path / name).chmod(0o755)
        env = point.env | {
            **{"TB_ARM_VCPUS": str(vcpus), "TB_ARM_ADDRESS": "127.0.0.1", "TB_SECONDS": "1"},
            **{"TB_SCRATCH": str(tmp_path), "PATH": f"{tmp_path}:{os.environ['PATH']}"},
        }
        folder = paths.DATA / "workloads" / workload
        subprocess.run(["sh", "-c", point.definition.trial.run], cwd=folder, env=env, check=True)
        words = (tmp_path / "seen").read_text().split()
        return {name: int(value) for name, value in itertools.pairwise(words) if value.isdigit()}

    return options


@pytest.mark.parametrize(
    ("workload", "vcpus", "params", "threads_sockets_queries"),
    [
        ("bind", 1, {}, (1, 8, 32)),
        ("bind", 4, {}, (8, 128, 128)),
        ("bind", 64, {}, (56, 896, 128)),
        ("bind", 8, {"in_flight": 8}, (8, 128, 8)),
        ("bind-ramp", 1, {"rate": 0}, (1, 8, 100)),
        ("bind-ramp", 4, {"rate": 0}, (8, 128, 128)),
        ("bind-ramp", 4, {"rate": 50_000}, (8, 128, 8 << 16)),
        ("bind-ramp", 4, {"rate": 200_000}, (10, 130, 10 << 16)),
    ],
)
def test_dnsperf_has_flows_for_every_vcpu(
    options, workload, vcpus, params, threads_sockets_queries
):
    found = options(workload, vcpus, 2 * vcpus, **params)
    assert (found["-T"], found["-c"], found["-q"]) == threads_sockets_queries


@pytest.mark.parametrize(
    ("workload", "connections"), [("varnish", 64), ("nginx", 128), ("api-gateway", 100)]
)
@pytest.mark.parametrize("driver_cpus", range(1, 9))
def test_wrk_has_a_thread_for_each_cpu_and_drops_no_connection(
    options, workload, connections, driver_cpus
):
    found = options(workload, 4, driver_cpus)
    assert found["--connections"] == connections
    assert found["--threads"] >= driver_cpus and connections % found["--threads"] == 0


@pytest.mark.parametrize(
    ("vcpus", "given", "clients"), [(1, 0, 8), (8, 0, 32), (64, 0, 88), (8, 3, 3)]
)
def test_pgbench_has_clients_for_every_vcpu(options, vcpus, given, clients):
    found = options("postgres", vcpus, 6, mode="read-only", clients=given)
    assert (found["--client"], found["--jobs"]) == (clients, 6)


@pytest.mark.parametrize(
    ("vcpus", "driver_cpus", "given", "streams"),
    [(1, 1, 0, 1), (4, 8, 0, 8), (4, 4, 0, 8), (4, 8, 1, 1)],
)
def test_iperf3_has_streams_for_every_vcpu_whatever_the_driver(
    options, vcpus, driver_cpus, given, streams
):
    assert options("tcp-throughput", vcpus, driver_cpus, streams=given)["--parallel"] == streams
