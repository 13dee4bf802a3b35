"""Both schedules under the one loop. This host's reboots leave its runner alive."""

import contextlib

import pytest

from tests.support.runs import make_boot, make_host
from twinbench.host.facts import read_facts
from twinbench.machines.replies import Parameters
from twinbench.store.writer import RunWriter

ARMS = {
    "off": {"host_cmdline": "pti=off", "env": {"COST": 100}},
    "on": {"host_cmdline": "pti=on", "env": {"COST": 120}},
}


class Rebooter:
    def __init__(self):
        self.booted, self.kernel = [], self

    def boot_for(self, run_file, spec, attempt, checkpoint):
        self.booted.append(spec.plan.arm(attempt.arms[0]))

    def take_attempt(self, run_file):
        return None

    def read_facts(self, arm):
        return read_facts()

    def read_parameters(self, names):
        return Parameters(values={}, loaded=[], log="")

    def observe(self):
        return make_boot(self.booted[-1].changed(cmdline=self.booted[-1].host_cmdline)).observation


@pytest.fixture(params=["interleaved", "by boot"])
def scheduled(request, local_run, monkeypatch):
    """Runs workloads to their end. `fails` says which requests their guest dies of."""
    monkeypatch.setattr("twinbench.machines.agent_client._PANIC_DRAIN_SECONDS", 0)

    def scheduled(*workloads, fails=lambda _: False, rounds=2):
        by_boot = request.param == "by boot"
        run = local_run(*workloads, rounds=rounds, **({"arms": ARMS} if by_boot else {}))
        with RunWriter(run.path) as writer:
            origin = run.spec.origin.changed(host=make_host(by_boot=by_boot))
            writer.replace_spec(run.spec.changed(origin=origin))
        run.backend.rebooter = Rebooter()

        def open_lab(asked):
            run.lab.arms = {arm.name: run.lab.guests[arm.name] for arm in asked.arms}
            return contextlib.nullcontext(run.lab.as_lab())

        def on_request(asked):
            if fails(asked):
                run.lab.guests[asked.guest].process.kill()

        run.lab.on_request = on_request
        return run.go(open_lab)

    return scheduled


def test_the_result_is_the_same(scheduled):
    result = scheduled()
    assert (result.status.state, result.rounds) == ("finished", 2)
    assert result.primary_rows[0].judgement.change == pytest.approx(0.2)


def test_a_fault_costs_its_round_one_attempt(scheduled):
    result = scheduled(fails=lambda asked: (asked.guest, asked.boot) == ("on", 1) and asked.command)
    assert (result.status.state, result.rounds) == ("finished", 2)
    assert [(fault.round, fault.arm) for fault in result.status.faults] == [(1, "on")]


def test_the_third_fault_of_a_round_ends_the_run(scheduled):
    result = scheduled(fails=lambda asked: asked.guest == "on" and asked.command)
    assert (result.status.state, len(result.status.faults)) == ("failed", 3)


def test_a_point_that_takes_its_guest_down_twice_is_dropped(scheduled):
    fatal = {"name": "fatal", "run": "echo time=1 # fatal"}
    result = scheduled({}, fatal, fails=lambda asked: "fatal" in (asked.command or ""))
    assert (result.status.state, list(result.status.dropped)) == ("finished", [1])


def test_an_arm_that_fails_its_very_first_boot_is_not_tried_again(scheduled):
    result = scheduled(fails=lambda asked: asked.guest == "on")
    assert (result.status.state, len(result.status.faults)) == ("failed", 1)


def test_arms_that_take_turns_in_memory_are_never_up_together(local_run):
    run = local_run(rounds=2)
    with RunWriter(run.path) as writer:
        origin = run.spec.measured
        host = origin.host.changed(in_turns=True)
        writer.replace_spec(run.spec.changed(origin=origin.changed(host=host)))
    up = set()
    run.lab.on_request = lambda _: up.add(sum(bool(x.process) for x in run.lab.guests.values()))
    [row] = run.go().primary_rows
    assert (run.lab.started, up) == (["off", "on", "on", "off"], {1})
    assert (row.judgement.rounds, row.means) == (2, (100, 120))
