import json

import pytest

from tests.guests.results import assert_all_measured, by_arm, primary

pytestmark = [pytest.mark.guests, pytest.mark.timeout(900)]

# Every sixth trial of one arm sleeps three times as long.
STALLS = """
arms = {steady = {}, stalling.env.STALL = "0.6"}
[[workloads]]
name = "nap"
run = '''
n=$(($(cat "$TB_SCRATCH/n" 2>/dev/null || echo 0) + 1)) && echo $n >"$TB_SCRATCH/n"
sleep 0.3 && { [ $((n % 6)) != 0 ] || sleep "${STALL:-0}"; }
'''
trials = 6
"""


def test_isolation_makes_system_calls_worse(twinbench):
    result = twinbench.json("compare", "pti=off", "pti=on", "-w", "syscall")

    assert_all_measured(result)
    [row] = primary(result)
    assert row["verdict"] == "worse"
    assert 0 < row["low_pct"] < row["change_pct"] < row["high_pct"]
    assert "pti=on" in by_arm(result, "checked")["b"]
    assert result["emulated"] == (by_arm(result, "virt")["b"] == "qemu")


@pytest.mark.slow
def test_an_arm_that_stalls_in_one_trial_of_six_trips_the_gate_by_that_much(twinbench):
    finished = twinbench("run", twinbench.plan(STALLS), "--fail-if-worse", "5%", "--json")

    [row] = primary(json.loads(finished.stdout))
    assert (finished.returncode, row["verdict"]) == (3, "worse")
    assert row["arm_value"] - row["control_value"] == pytest.approx(0.1, abs=0.03)


def test_identical_arms_run_a_server_and_the_operators_own_command(twinbench):
    (twinbench.folder / "job.sh").write_text('test -z "$(ip route show default)"\n')
    result = twinbench.run(
        """
        arms = {a = {}, b = {}}
        workloads = [
            {name = "bind", trials = 4},
            {name = "no-route-out", run = "sh job.sh", files = "job.sh", trials = 2},
            {name = "own-disk", run = "df $TB_SCRATCH | grep direct", disk = "16M", trials = 2},
        ]
        """
    )

    assert_all_measured(result)
    metrics = {row["metric"]: row for row in result["results"] if row["workload"] == "bind"}
    for name in ("throughput", "user_cpu_per_op", "system_calls"):
        assert metrics[name]["control_value"] > 0


def test_a_misspelt_switch_is_refused_before_anything_boots(twinbench):
    finished = twinbench("compare", "pti=on", "pti=of", "-w", "syscall")

    assert finished.returncode == 2
    assert "pti=of" in finished.stderr
    assert twinbench.json("runs")["runs"] == []


def test_nopcid_without_pcid_is_refused_before_the_first_trial(twinbench):
    plan = """
    arms.a.cpu = "-pcid,-invpcid"
    arms.b = {cpu = "-pcid,-invpcid", cmdline = "nopcid"}
    workloads = ["syscall"]
    """
    finished = twinbench("run", twinbench.plan(plan))

    assert finished.returncode == 2
    assert "PCID" in finished.stderr
    assert "measuring" not in finished.stderr


def test_a_guest_that_cannot_boot_shows_the_end_of_its_console(twinbench):
    finished = twinbench("compare", "", "module_blacklist=ext4", "-w", "syscall")

    assert finished.returncode == 1
    assert "Arm b stopped while booting" in finished.stderr
    assert "cannot mount the root disk" in finished.stderr
