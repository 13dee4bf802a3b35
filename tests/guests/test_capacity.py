"""Full hosts, open loops and latency targets, against planted truths."""

import re
import shutil
from pathlib import Path

import pytest

from tests.guests.results import assert_all_measured, by_arm, primary
from twinbench.workloads.catalog import find_folders

pytestmark = [pytest.mark.guests, pytest.mark.timeout(2400)]

COPIES = """
workloads = ["syscall"]
arms.off = {cmdline = "pti=off", copies = 2}
arms.on = {cmdline = "pti=on", copies = 2}
"""
NEIGHBOURS = """
workloads = [{name = "compute", trials = 2}]
arms.alone = {}
arms.crowded.neighbours = {name = "compute", copies = CROWD}
"""
PAUSES = """
[arms.steady]
[arms.pausing]
setup = '''
while sleep 1.5; do pkill -STOP SERVER; sleep 1; pkill -CONT SERVER; done >/dev/null 2>&1 &
'''
[[workloads]]
rate = "15%"
seconds = 4
trials = 2
"""
MORE_WORK = """
arms = {usual = {}, dearer.env.TB_WORK = "1.2"}
workloads = [{path = "planted", slo = "p99 < 100ms"}]
"""


def metrics(result):
    return {row["metric"]: (row["control_value"], row["arm_value"]) for row in result["results"]}


def plant_server(folder):
    """The load of the bind workload, on a server whose work an arm can set."""
    shutil.copytree(find_folders()["bind"], folder)
    shutil.copy(Path(__file__).parents[1] / "support" / "answering.py", folder)
    (folder / "start.sh").write_text("exec python3 -S answering.py\n")
    file = folder / "workload.toml"
    text = re.sub(r"(?s)ready = '''.*?'''", "ready = 'ss -Hlun | grep -q :5300'", file.read_text())
    file.write_text(text)


def test_two_copies_do_about_twice_the_slowest_ones_work_at_the_hosts_expense(twinbench):
    result = twinbench.run(COPIES)

    assert_all_measured(result)
    assert by_arm(result, "copies") == {"off": 2, "on": 2}
    found = metrics(result)
    for total, slowest, cpu in zip(
        *map(found.get, ("time", "slowest_copy", "host_cpu_per_op")), strict=True
    ):
        assert 2 * total <= slowest * 1.001 < 4 * total
        assert 0.25 < cpu * 1000 / (2 * total) < 2


@pytest.mark.slow
def test_neighbours_that_share_its_cpu_slow_the_measured_guest(twinbench):
    cpus = len(twinbench.json("check", "pti")["placement"]["cores"])
    if cpus > 8:
        pytest.skip("it would take too many guests to overcommit this host")
    result = twinbench.run(NEIGHBOURS.replace("CROWD", str(cpus)))

    assert by_arm(result, "neighbours") == {"alone": 0, "crowded": cpus}
    alone, crowded = metrics(result)["time"]
    assert 1.5 < crowded / alone < 3.5


@pytest.mark.slow
@pytest.mark.parametrize(
    ("server", "workload"),
    [
        ("named", 'name = "bind"'),
        ("cache-main", 'name = "varnish"\nobject_size = "1k"\nconnections = 8'),
        ("postgres", 'name = "postgres"\nmode = "read-only"\nbranches = 1\nclients = 2'),
        ("valkey-server", 'name = "redis"'),
        ("memcached", 'name = "memcached"'),
        ("nginx", 'name = "nginx"\nconnections = 8'),
    ],
    ids=["dns", "http", "postgres", "redis", "memcached", "nginx"],
)
def test_a_pause_of_the_server_shows_in_the_p99(twinbench, server, workload):
    result = twinbench.run(PAUSES.replace("SERVER", server) + workload)

    steady, pausing = metrics(result)["p99"]
    assert steady < 500 < 850 < pausing < 3000


@pytest.mark.slow
def test_a_fifth_more_work_in_the_server_needs_about_a_fifth_more_capacity(twinbench):
    plant_server(twinbench.folder / "planted")

    [row] = primary(twinbench.run(MORE_WORK, rounds=5))

    assert (row["metric"], row["verdict"]) == ("highest_rate", "worse")
    assert row["control_value"] / row["arm_value"] == pytest.approx(1.2, abs=0.05)
