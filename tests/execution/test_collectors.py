import itertools

import pytest

from tests.support import runs
from twinbench.host import load
from twinbench.machines.replies import Counters
from twinbench.model.records import LOADS
from twinbench.store.reader import Run
from twinbench.workloads.counters import judged_by_server_cpu

COUNTED = {"run": "echo time=$COST; echo done=500", "operations": "done"}
THROUGHPUT = {"metrics": [{"name": "rate", "better": "higher"}], "on": "driver"}


def counters(**values):
    return Counters(**dict.fromkeys(Counters.model_fields.keys() - {"occupied"}, 0) | values)


def use_in_each_trial(run, **used):
    """The arm's counters grow by this much between any two readings."""
    reading = itertools.count()

    def read(_request):
        number = next(reading)
        grown = {name: number * each for name, each in used.items()}
        return counters(**grown, occupied=[grown.get("user", 0) + grown.get("system", 0)])

    run.lab.answers["read_counters"] = read


def judged(result, metric):
    return next(row.judgement for row in result.rows if row.metric.name == metric)


def test_the_arms_counters_become_secondary_metrics(local_run):
    # A line of the workload's own must not pass for the counter of the same name.
    command = "echo time=1; echo done=500; echo page_faults=7"
    run = local_run(COUNTED | {"on": "driver", "run": command})
    use_in_each_trial(run, user=0.5, system=0.25, context_switches=30, page_faults=40)
    result = run.go()
    trial = run.trials()[0]
    assert trial.metrics == pytest.approx(
        {
            "time": 1,
            "user_cpu_per_op": 1000,
            "system_cpu_per_op": 500,
            "context_switches": 30 / trial.elapsed,
            "page_faults": 40 / trial.elapsed,
            LOADS["arm"]: 1,
        }
    )
    assert [row.metric.name for row in result.primary_rows] == ["time"]


def test_each_run_of_a_timed_command_is_one_operation(local_run):
    run = local_run({"run": "echo operations=9", "metrics": None, "on": "driver"})
    use_in_each_trial(run, user=0.5, system=0.25)
    run.lab.answers |= {"start_counting": lambda _: {}, "stop_counting": lambda _: {"count": 70}}
    result = run.go()
    assert judged(result, "user_cpu_per_op").control == pytest.approx(500_000)
    assert judged(result, "system_cpu_per_op").control == pytest.approx(250_000)
    assert judged(result, "system_calls").control > 0
    assert [row.metric.name for row in result.judged_rows] == ["time"]


@pytest.fixture
def as_if_the_host_changed(monkeypatch):
    def expand(*arguments, real=runs.expand):
        expansion = real(*arguments)
        points = (
            x.changed(definition=judged_by_server_cpu(x.definition)) for x in expansion.points
        )
        return expansion.changed(points=tuple(points))

    monkeypatch.setattr(runs, "expand", expand)


@pytest.mark.usefixtures("as_if_the_host_changed")
def test_the_servers_cpu_can_be_the_primary_metric(local_run):
    run = local_run(COUNTED | {"on": "driver"})
    use_in_each_trial(run, user=0.5, system=0.25)
    [row] = run.go().primary_rows
    assert (row.metric.name, row.judgement.rounds) == ("server_cpu_per_op", 1)
    assert row.judgement.control == pytest.approx(1500)


@pytest.mark.usefixtures("as_if_the_host_changed")
@pytest.mark.parametrize(
    ("command", "user", "problem"),
    [("echo done=500", 0, "too little CPU time"), ("echo done=0", 1, "no operations")],
)
def test_without_cpu_time_or_operations_it_has_no_value(local_run, command, user, problem):
    run = local_run(COUNTED | {"on": "driver", "run": command})
    use_in_each_trial(run, user=user)
    assert run.go().primary_rows[0].judgement.rounds == 0
    assert run.warned(problem)


def test_system_calls_are_counted_in_an_extra_trial_whose_time_is_not_used(local_run, tmp_path):
    counting = tmp_path / "counting"
    run = local_run(COUNTED | {"run": f"{COUNTED['run']}; ! rm {counting} || echo time=9999"})
    run.lab.answers["start_counting"] = lambda _: counting.touch() or {}
    run.lab.answers["stop_counting"] = lambda _: {"count": 800}
    result = run.go()
    *_, control, _ = trials = run.trials()
    assert ["system_calls" in trial.metrics for trial in trials] == [False] * 4 + [True] * 2
    assert control.metrics["time"] == 9999
    assert judged(result, "time").control == pytest.approx(100)
    assert judged(result, "system_calls").control == pytest.approx(800 / control.elapsed)


def test_a_kernel_that_cannot_count_system_calls_loses_only_that_metric(local_run):
    result = local_run(COUNTED).go()
    rounds = [judged(result, name).rounds for name in ("time", "page_faults", "system_calls")]
    assert rounds == [1, 1, 0]


def test_a_workloads_own_system_calls_metric_comes_from_its_counted_trials(local_run):
    own = {"run": "echo system_calls=$COST done=1 | tr ' ' '\\n'", "operations": "done"}
    run = local_run(own | {"metrics": [{"name": "system_calls", "better": "lower"}]})
    assert judged(run.go(), "system_calls").change == pytest.approx(0.2)
    assert not run.lab.asked("start_counting")


@pytest.mark.parametrize(("limited", "verdict"), [(0, "same"), (1, "undecided")])
def test_equal_throughput_behind_a_bottleneck_is_not_called_the_same(local_run, limited, verdict):
    run = local_run(THROUGHPUT | {"run": f"echo rate=5003; echo limited={limited}"}, rounds=4)
    assert run.go().primary_rows[0].judgement.verdict == verdict
    assert len(run.warned("the change is only a lower bound")) == limited


def test_steal_is_warned_about(local_run):
    run = local_run({"on": "driver", "run": "echo time=1"})
    use_in_each_trial(run, user=0.9, steal=0.1)
    run.go()
    assert run.warned("(steal)")


@pytest.mark.parametrize("sharing", [{"host_cmdline": "nosmt"}, {"vcpus": 4}])
def test_vcpus_that_share_a_cpu_by_design_are_not_disturbed(local_run, sharing):
    run = local_run({"on": "driver", "run": "echo time=1"}, arms={"a": sharing, "b": sharing})
    use_in_each_trial(run, user=0.5, steal=0.5)
    run.go()
    assert not run.warned("(steal)")
    assert [trial.steal for trial in run.trials()] == [0] * 4


@pytest.mark.parametrize(
    ("each_cpu", "imbalance"),
    [([0.5, 0.5], 1), ([0.6, 0.2], 1.5), ([1, 0, 0, 0], 4), ([0.5], None), ([0.01, 0], None)],
)
def test_several_busy_cpus_show_how_evenly_they_share_the_work(local_run, each_cpu, imbalance):
    run, reading = local_run(COUNTED | {"on": "driver"}), itertools.count()

    def read(_request):
        number = next(reading)
        return counters(occupied=[number * seconds for seconds in each_cpu])

    run.lab.answers["read_counters"] = read
    run.go()
    assert run.trials()[0].metrics.get("core_imbalance") == pytest.approx(imbalance)


def test_the_activity_names_the_arm_and_the_hosts_load_between_trials(local_run, monkeypatch):
    monkeypatch.setattr(load, "_SHORTEST_SECONDS", 0)
    run, seen = local_run({"run": "sleep 0.15; echo time=$COST"}), []

    def look(request):
        if request.operation == "run":
            with Run(run.path) as reader:
                seen.append((request.guest, reader.status().activity))

    run.lab.on_request = look
    run.go()
    assert [activity.arm for _, activity in seen] == [guest for guest, _ in seen]
    first, *later = (activity.host_load for _, activity in seen)
    assert first is None
    assert [0 <= each <= 1 for each in later] == [True] * 3
    assert all(trial.load_of("arm") is not None for trial in run.trials())
