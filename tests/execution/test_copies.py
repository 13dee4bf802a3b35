import pytest

from tests.support.local_run import ARMS
from twinbench.host import kernel_files
from twinbench.machines.replies import Counters
from twinbench.model.records import LOADS
from twinbench.model.spec import Spec

# The second copy's scratch folder has a 2 in its name.
SECOND = "case $TB_SCRATCH in */scratch2/*) second=1 ;; *) second=0 ;; esac; "
SERVING = {
    "run": SECOND + "echo throughput=$((12000 / COST - 20 * second)); echo operations=50",
    "metrics": [{"name": "throughput", "unit": "/s", "better": "higher"}],
}


def arms(off=2, on=2, **keys):
    return {"off": ARMS["off"] | {"copies": off}, "on": ARMS["on"] | {"copies": on} | keys}


def means(result):
    return {row.metric.name: row.means for row in result.rows}


def test_an_arms_result_is_the_total_of_its_copies_with_the_slowest_beside_it(local_run):
    result = local_run(SERVING, arms=arms()).go()
    assert means(result)["throughput"] == (120 + 100, 100 + 80)
    assert means(result)["slowest_copy"] == (100, 80)
    assert [each.boot.copies for each in result.arms] == [2, 2]


def test_times_add_up_as_rates_so_that_unequal_numbers_of_copies_compare_hosts(local_run):
    result = local_run({"run": SECOND + "echo time=$((60 + 60 * second))"}, arms=arms(1, 2)).go()
    assert means(result)["time"] == pytest.approx((60, 40))
    assert means(result)["slowest_copy"] == (60, 120)


def test_copies_work_at_once_while_the_other_arm_is_paused(local_run, tmp_path):
    meet = f"cd {tmp_path}; touch $COST.$second; until [ -e $COST.$((1 - second)) ]; do :; done"
    run = local_run({"run": f"{SECOND}{meet}; echo time=1", "timeout": 20}, arms=arms())
    assert run.go().primary_rows[0].judgement.rounds == 1
    for request in run.lab.asked("run"):
        arm = request.guest.partition("#")[0]
        assert request.awake == {arm, f"{arm}#2"}


def test_one_failing_copy_voids_the_trial_and_is_named(local_run):
    run = local_run({"run": SECOND + "echo time=1; exit $((3 * second))"}, arms=arms())
    assert run.go().primary_rows[0].judgement.rounds == 0
    assert run.warned("in copy 2, exit status 3")


def test_each_copy_is_verified(local_run):
    run = local_run(arms=arms())
    run.lab.observed["on#2"] = {"cmdline": "console=ttyS0"}
    assert run.go().status.state == "failed"
    assert not run.lab.asked("run")


def test_each_copy_has_its_own_server_and_driver_and_a_share_of_the_rate(local_run):
    served = {
        "on": "driver",
        "run": "echo time=1",
        "server": {"start": "exec sleep 60"},
        "params": {"rate": {"kind": "rate", "default": 101}},
    }
    run = local_run(served, arms=arms(1, 2))
    run.lab.answers["stop_watching"] = lambda each: {"share": 0.5 if "#" in each.guest else 0.25}
    run.go()
    assert {each.guest for each in run.lab.asked("start_service")} == {"off", "on", "on#2"}
    asked = {(x.guest, x.env["TB_ARM_ADDRESS"], x.env["TB_RATE"]) for x in run.lab.asked("run")}
    assert asked == {
        ("(driver)", "127.0.0.2", "101"),
        ("(driver)", "127.0.1.2", "50"),
        ("(driver)#2", "127.2.1.2", "51"),
    }
    assert {(x.arm, x.metrics[LOADS["driver"]]) for x in run.trials()} == {
        ("off", 0.25),
        ("on", 0.5),
    }


def test_the_hosts_cpu_and_energy_are_shared_among_all_operations(local_run, tmp_path, monkeypatch):
    monkeypatch.setattr(kernel_files, "ROOT", tmp_path)
    zones = {"intel-rapl:0": "package-0", "intel-rapl:0:0": "core", "intel-rapl:0:1": "dram"}
    for folder, name in zones.items():
        (zone := tmp_path / "sys/class/powercap" / folder).mkdir(parents=True)
        for file, text in {"name": name, "energy_uj": 900, "max_energy_range_uj": 1000}.items():
            (zone / file).write_text(f"{text}\n")
    run = local_run(SERVING, arms=arms())

    def spend(request):
        if request.operation == "run":
            run.lab.guests[request.guest].cpu += 0.003 if "on" in request.guest else 0.002
        if request.operation == "run" and "#" not in request.guest:
            for file in tmp_path.glob("sys/class/powercap/*/energy_uj"):
                file.write_text(str((int(file.read_text()) + 300) % 1000))

    run.lab.on_request = spend
    result = run.go()
    assert means(result)["host_cpu_per_op"] == pytest.approx((40, 60))
    assert means(result)["energy_per_op"] == (6, 6)  # the cores are part of the package
    assert result.primary_rows[0].cpu.change == pytest.approx(0.5)


def test_a_job_that_is_timed_whole_is_one_operation(local_run):
    run = local_run({"run": "true", "metrics": None}, arms=arms())

    def spend(request):
        run.lab.guests[request.guest].cpu += request.operation == "run"

    run.lab.on_request = spend
    assert means(run.go())["host_cpu_per_op"] == (1e6, 1e6)


def beside(command):
    return arms(1, 1, neighbours={"name": "noise", "run": command, "copies": 2})


def test_neighbours_work_during_their_arms_trials_alone_and_are_not_measured(local_run, tmp_path):
    run = local_run(arms=beside(f"echo $COST >>{tmp_path}/noise; sleep 0.05"))
    result = run.go()
    assert means(result)["time"] == (100, 120)
    assert {x.guest: x.awake for x in run.lab.asked("run")} == {
        "off": {"off"},
        "on": {"on", "on#n1", "on#n2"},
    }
    assert set((tmp_path / "noise").read_text().split()) == {"120"}
    assert [each.boot.neighbours for each in result.arms] == [0, 2]


def test_neighbours_that_cannot_work_end_the_run(local_run):
    failure = local_run(arms=beside("echo no such table >&2; false")).go().status.failure
    assert "The neighbours of arm on cannot work" in failure.message
    assert "no such table" in failure.message
    assert "no such table" not in failure.public.message


def test_a_trial_beside_a_neighbour_that_stopped_does_not_count(local_run, tmp_path):
    job = {"run": f"touch {tmp_path}/stop; sleep 0.5; echo time=1"}
    run = local_run(job, arms=beside(f"sleep 0.01; test ! -e {tmp_path}/stop"))
    assert run.go().primary_rows[0].judgement.rounds == 0
    assert run.warned("a neighbour stopped working")


@pytest.mark.parametrize("on_a_machine", [False, True])
def test_totals_that_only_count_the_drivers_get_no_verdict(local_run, monkeypatch, on_a_machine):
    monkeypatch.setattr(Spec, "has_own_driver", on_a_machine)
    run = local_run(
        SERVING | {"on": "driver", "run": "echo throughput=9"}, arms=arms(2, 1), rounds=4
    )
    run.lab.answers["stop_watching"] = lambda _: {"share": 1}
    [row] = run.go().primary_rows
    assert row.judgement.verdict == "undecided"
    assert "held back by its own driver" in row.judgement.doubt


@pytest.mark.parametrize(("occupied", "verdict"), [((1, 0), "undecided"), ((1, 1), "worse")])
def test_a_full_host_needs_busy_vcpus_to_be_set_against_other_guests(local_run, occupied, verdict):
    job = {"on": "driver", "run": "echo throughput=9; echo limited=0", "seconds": 0.001}
    run = local_run(SERVING | job, arms=arms(3, "fill"), rounds=4)
    seconds = dict.fromkeys(run.lab.guests, 0)

    def count(request):
        seconds[request.guest] += job["seconds"]
        return dict.fromkeys(Counters.model_fields, 0) | {
            "occupied": [seconds[request.guest] * share for share in occupied]
        }

    run.lab.answers["read_counters"] = count
    assert run.go().primary_rows[0].judgement.verdict == verdict


def test_a_metric_of_each_guest_says_nothing_of_a_host_that_holds_fewer(local_run):
    job = {
        "run": "echo build_time=$((2000 / COST))",
        "metrics": [{"name": "build_time", "unit": "s"}],
    }
    [row] = local_run(job, arms=arms(3, "fill"), rounds=4).go().primary_rows
    assert row.judgement.verdict == "undecided"
    assert "each guest's own" in row.judgement.doubt


def test_a_share_beside_the_throughput_is_not_added_up(local_run):
    job = {
        "run": "echo throughput=5; echo uptime=0.99",
        "metrics": [*SERVING["metrics"], {"name": "uptime", "better": "higher"}],
    }
    assert means(local_run(job, arms=arms()).go())["uptime"] == (0.99, 0.99)
