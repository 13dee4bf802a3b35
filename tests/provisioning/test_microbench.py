"""tb-micro, baked as an image bakes it and run on this host."""

import os
import resource
import signal
import subprocess
import time
import tomllib
from pathlib import Path

import pytest

PROVISIONING = Path(__file__).parents[2] / "provisioning"
SHIPPED = {
    path.parent.name: tomllib.loads(path.read_text())
    for path in sorted(PROVISIONING.glob("workloads/*/workload.toml"))
}
WORKLOADS = {
    name: workload
    for name, workload in SHIPPED.items()
    if workload["trial"]["run"].startswith("exec tb-micro ")
}


@pytest.fixture(scope="module")
def binary(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    subprocess.run(
        ["sh", "bake.sh"],
        cwd=PROVISIONING / "bake/microbench",
        env={**os.environ, "PREFIX": str(prefix)},
        check=True,
    )
    return prefix / "bin/tb-micro"


def start(binary, *arguments, **settings):
    env = {f"TB_{name.upper()}": str(value) for name, value in settings.items()}
    return subprocess.Popen(
        [binary, *arguments], env={"TB_SECONDS": "0.05", **env}, stdout=subprocess.PIPE, text=True
    )


def pairs(output):
    return dict(line.split("=", 1) for line in output.splitlines())


def measure(binary, name, **settings):
    trial = start(binary, name, **settings)
    output, _ = trial.communicate()
    assert trial.returncode == 0, output
    return {name: float(value) for name, value in pairs(output).items()}


def problem_of(trial):
    printed = pairs(trial.communicate()[0])
    assert trial.returncode > 0
    assert list(printed) == ["problem"]
    return printed["problem"]


def usage_of(binary, name, **settings):
    """A trial's result, and a function that gives the kernel's account of it by field."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    result = measure(binary, name, **settings)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return result, lambda field: getattr(after, field) - getattr(before, field)


def find_partner(trial):
    while trial.poll() is None:
        found = subprocess.run(["pgrep", "-P", str(trial.pid)], capture_output=True, check=False)
        if found.stdout:
            return int(found.stdout)
        time.sleep(0.01)
    pytest.fail("the trial ended without starting a partner")


def test_every_benchmark_is_a_workload(binary):
    listed = subprocess.check_output([binary, "--list"], text=True).split()
    assert len(listed) == 11
    assert sorted(listed) == sorted(WORKLOADS)


def test_the_binary_needs_no_dynamic_loader(binary):
    headers = subprocess.check_output(["readelf", "--program-headers", binary], text=True)
    assert "LOAD" in headers
    assert "INTERP" not in headers


@pytest.mark.parametrize("name", WORKLOADS)
def test_a_trial_fills_its_time_and_prints_the_declared_metrics(binary, name, tmp_path):
    workload = WORKLOADS[name]
    path = f"{binary.parent}:{os.defpath}"
    output = subprocess.check_output(
        ["sh", "-c", workload["trial"]["run"]],
        env={"PATH": path, "TB_SECONDS": "0.3", "TB_SCRATCH": str(tmp_path)},
        text=True,
    )
    result = {name: float(value) for name, value in pairs(output).items()}
    assert set(result) == {"operations", *(metric["name"] for metric in workload["metrics"])}
    assert 0.28 < result["time"] * result["operations"] / 1e9 < 3
    assert list(tmp_path.iterdir()) == []


def test_the_shortest_trial_still_makes_an_operation(binary):
    assert measure(binary, "exec", seconds=0.001)["operations"] >= 1


def test_the_kernel_counts_the_context_switches(binary):
    result, used = usage_of(binary, "context-switch")
    assert used("ru_nvcsw") + used("ru_nivcsw") >= result["operations"]


def test_both_partners_share_one_cpu(binary):
    with start(binary, "context-switch", seconds=10) as trial:
        try:
            cpus = os.sched_getaffinity(find_partner(trial))
            assert cpus == os.sched_getaffinity(trial.pid) == {max(os.sched_getaffinity(0))}
        finally:
            trial.kill()


def test_a_partner_that_dies_is_a_problem(binary):
    trial = start(binary, "context-switch", seconds=10)
    os.kill(find_partner(trial), signal.SIGKILL)
    assert "partner" in problem_of(trial)


def test_the_partner_ends_with_a_killed_trial(binary):
    trial = start(binary, "context-switch", seconds=10)
    find_partner(trial)
    trial.kill()
    # The output reaches its end only once the partner, which shares it, is gone.
    assert trial.communicate(timeout=5)[0] == ""


def test_work_multiplies_the_cost_of_compute(binary):
    def cpu_per_operation(work):
        result, used = usage_of(binary, "compute", work=work, seconds=0.2)
        return used("ru_utime") / result["operations"]

    assert 4 < cpu_per_operation(10) / cpu_per_operation(1) < 25


@pytest.mark.parametrize(("rate", "working_set"), [(200, 4096), (20_000, 8 << 20)])
def test_syscall_rate_holds_the_chosen_rate(binary, rate, working_set):
    result = measure(binary, "syscall-rate", rate=rate, working_set=working_set, seconds=0.5)
    assert result["achieved_rate"] == pytest.approx(rate, rel=0.2)


def test_syscall_rate_touches_the_whole_working_set(binary):
    _, used = usage_of(binary, "syscall-rate", working_set=16 << 20, seconds=0.3)
    assert used("ru_minflt") >= (16 << 20) // 4096


def test_a_missed_rate_is_a_problem(binary):
    trial = start(binary, "syscall-rate", seconds=1)
    time.sleep(0.5)
    trial.send_signal(signal.SIGSTOP)
    time.sleep(2)
    trial.send_signal(signal.SIGCONT)
    assert "calls a second instead of 5000" in problem_of(trial)


@pytest.mark.parametrize(
    ("name", "setting", "value"),
    [
        *(("syscall", "seconds", value) for value in ("", "0", "-1", "1s", "nan", "inf")),
        ("compute", "work", "0"),
        ("syscall-rate", "rate", "many"),
        ("syscall-rate", "working_set", "100"),
        ("file-copy", "scratch", "/no/such/folder"),
    ],
)
def test_a_bad_setting_is_named(binary, name, setting, value):
    assert f"TB_{setting.upper()}" in problem_of(start(binary, name, **{setting: value}))


@pytest.mark.parametrize("arguments", [(), ("sycall",), ("syscall", "pipe")])
def test_a_wrong_name_points_to_the_list(binary, arguments):
    assert "tb-micro --list" in problem_of(start(binary, *arguments))
