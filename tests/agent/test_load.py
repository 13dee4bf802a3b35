import subprocess
import sys
import time

import pytest

from twinbench.agent import counters, load
from twinbench.agent.groups import Groups
from twinbench.agent.load import LoadWatch, Sample, find_busiest


def samples(*steps):
    """Each step is a second, and gives the shares of those that exist at its end."""
    found = [Sample(0, {})]
    for shares in steps:
        time, before = found[-1]
        found.append(Sample(time + 1, {x: before.get(x, 0) + shares[x] for x in shares}))
    return found


def test_a_full_thread_is_seen_although_it_wanders_over_the_cpus():
    steps = ({f"cpu{n}": float(n == at) for n in range(4)} | {"77": 0.98} for at in range(4))
    assert find_busiest(samples(*steps)) == pytest.approx(0.98)


def test_a_generators_start_and_report_are_not_its_load():
    steps = [{"cpu0": 1, "7": 1}, *[{"cpu0": 0.4, "7": 0.3}] * 4, {"cpu0": 1, "8": 1}]
    assert find_busiest(samples(*steps)) == pytest.approx(0.4)


def test_waiting_for_the_last_answers_does_not_hide_a_full_cpu():
    assert find_busiest(samples(*[{"cpu0": 1}] * 5, *[{"cpu0": 0}] * 3)) == 1


def test_a_trial_shorter_than_a_step_has_no_load(agent):
    assert agent.ask("start_watching", step=60)["result"] == {}
    assert agent.ask("stop_watching")["result"] == {"share": None}


@pytest.mark.parametrize(("code", "busy"), [("while 1: pass", True), ("time.sleep(9)", False)])
def test_a_real_thread_is_measured_although_it_has_ended(tmp_path, monkeypatch, code, busy):
    monkeypatch.setattr(load, "read_idle", dict)  # this machine's CPUs have other work
    watch, group = LoadWatch(Groups(tmp_path).list_threads), tmp_path / "command-0"
    group.mkdir()
    command = [sys.executable, "-Suc", f"import time; print()\n{code}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        (group / "cgroup.threads").write_text(f"{child.pid}\n")
        watch.start(0.1)
        time.sleep(0.8)
        child.kill()
    time.sleep(0.1)
    assert (watch.stop()["share"] > 0.05) == busy


def test_a_vcpu_that_waits_for_the_host_has_no_time_to_spare(monkeypatch):
    stat = b"cpu  0\ncpu0 30 0 20 0 0 0 0 50 0\nintr 0\nctxt 1\npgfault 1\n"
    monkeypatch.setattr(counters, "read_bytes", lambda _: stat)
    monkeypatch.setattr(counters.os, "sched_getaffinity", lambda _: {0})
    assert counters.read_counters()["occupied"] == [pytest.approx(1)]
