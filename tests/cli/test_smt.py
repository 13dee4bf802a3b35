"""Arms that differ in SMT: 200k queries/s at 40 us against 160k at 25 us is a loss of 20%."""

import pytest

from tests.support.runs import MadeUpRun, make_host
from twinbench.stats.delta import Limit

PLAN = """
workloads = [{{name = "bind", trials = 4}}]
[arms]
smt = {{vcpus = 2, threads = 2}}
other = {{vcpus = 2, {}}}
"""
NO_SMT = 'threads = 2, host_cmdline = "nosmt"'


@pytest.fixture
def measured(tmp_path):
    def measured(other, limits=(), **host):
        path, bench = tmp_path / "a1.db", make_host(**host)
        with MadeUpRun(path, PLAN.format(other), bench=bench, noise=0.002) as run:
            add_trial = run.writer.add_trial

            def serve(attempt, trial):
                noise = trial.metrics["throughput"] / 1500
                rate, cpu = (200_000, 40) if trial.arm == "smt" else (160_000, 25)
                values = {"throughput": rate, "user_cpu_per_op": cpu - 9, "system_cpu_per_op": 9}
                metrics = trial.metrics | {name: each * noise for name, each in values.items()}
                limited = dict(limits).get(trial.arm, Limit.NONE)
                add_trial(attempt, trial._replace(metrics=metrics, limited=limited))

            run.writer.add_trial = serve
            run.add_rounds(8)
            run.end()
        return path

    return measured


def cpu_rows(result):
    return [row for row in result["results"] if "cpu" in row["metric"]]


@pytest.mark.parametrize(
    ("other", "host"),
    [(NO_SMT, {"by_boot": True}), ("threads = 1", {})],
)
def test_the_verdict_and_the_hosts_follow_throughput(twinbench, measured, other, host):
    run = measured(other, **host)
    twinbench("report", run, "-o", "trials.csv")
    for source in run, twinbench("import", "trials.csv", "--json").json["run"]:
        result = twinbench("report", source, "--fleet", 40, "--json").json
        row, [need] = result["results"][0], result["capacity"]["needs"]
        assert (row["metric"], row["verdict"], row["bound"]) == ("throughput", "worse", None)
        assert row["change_pct"] == pytest.approx(-20, abs=0.2)
        assert (result["decision"], need["basis"], need["hosts"]) == ("no-go", "throughput", 50)
        assert not cpu_rows(result) and "CPU" not in " ".join(result["finding"])
    assert "CPU per operation is left out" in twinbench("report", run).out


def test_a_limited_control_gives_no_capacity_by_way_of_cpu(twinbench, measured):
    run = measured(NO_SMT, {"smt": Limit.DRIVER}, by_boot=True)
    result = twinbench("report", run, "--fleet", 40, "--json").json
    assert "throughput fell by at least 20" in " ".join(result["finding"])
    assert (result["decision"], result["capacity"]["needs"]) == ("no-go", [])


def test_a_loss_may_be_that_of_a_driver_which_the_host_slowed(twinbench, measured):
    run = measured(NO_SMT, {"other": Limit.DRIVER}, by_boot=True)
    twinbench("report", run, "-o", "trials.csv")
    for words in ("report", run), ("import", "trials.csv"):
        result = twinbench(*words, "--json").json
        assert (result["decision"], result["capacity"]["needs"]) == ("not-decided", [])
        assert "may be the driver's" in result["results"][0]["withheld"]


def test_arms_with_the_same_threads_keep_their_cpu_per_operation(twinbench, measured):
    run = measured('threads = 2, host_cmdline = "pti=on"', by_boot=True)
    assert len(cpu_rows(twinbench("report", run, "--json").json)) == 2
