import contextlib
import os
import signal

import pytest

from twinbench.errors import HostError, MachineError
from twinbench.host import suspend
from twinbench.report.as_json import describe_result

PANIC = b"[ 9.1] Kernel panic - not syncing: sysrq triggered crash\n"
STARVED = b"[ 9.1] Out of memory: Killed process 212 (tail) total-vm:480132kB\n"
ALIKE = {name: {"env": {"COST": 1009}} for name in ("off", "on")}


@pytest.fixture(autouse=True)
def no_drain(monkeypatch):
    monkeypatch.setattr("twinbench.machines.agent_client._PANIC_DRAIN_SECONDS", 0)


def strike(run, arm, boots, action):
    """Calls `action` with that arm's guest at its first command in each of those boots."""
    left = set(boots)

    def on_request(request):
        if (request.guest, request.operation) == (arm, "run") and request.boot in left:
            left.remove(request.boot)
            action(run.lab.arms[arm])

    run.lab.on_request = on_request


def panic(guest):
    guest.console.add(PANIC)
    guest.process.kill()


def destroy(guest):
    guest.agent.find_cause = lambda: ("destroyed", "was destroyed from outside")
    guest.process.kill()


@pytest.mark.parametrize(
    ("action", "kind", "cause", "console"),
    [
        (panic, "panicked", "panicked", "sysrq triggered crash"),
        (lambda guest: guest.console.add(STARVED), "out-of-memory", "ran out of memory", "(tail)"),
        (lambda guest: guest.process.kill(), "stopped", "stopped", "printed nothing"),
    ],
)
def test_a_guest_that_goes_down_in_the_first_round_is_stored_retried_and_a_finding(
    local_run, action, kind, cause, console
):
    run = local_run()
    strike(run, "on", [1], action)
    report = describe_result(run.go())
    [fault], [finding] = report["faults"], report["failing_arms"]
    assert (report["state"], report["rounds"]) == ("finished", 1)
    assert [fault[key] for key in ("round", "arm", "workload", "kind")] == [1, "on", "job", kind]
    assert fault["cause"] == f"Arm on {cause} during 'run'"
    assert console in fault["console"]
    assert (finding["arm"], finding["failures"]) == ("on", 1)
    assert report["warnings"][0] == finding["text"]
    assert finding["text"] in str(report["finding"])
    assert "against none in arm off" in finding["text"]


def test_a_guest_that_hangs_is_given_up(local_run):
    def freeze(guest):
        os.kill(guest.process.pid, signal.SIGSTOP)
        wait = guest.agent._await
        guest.agent._await = lambda request, _timeout, when: wait(request, 0.1, when)
        guest.agent.find_cause = guest.process.kill  # or the lab would wait for it to end

    run = local_run()
    strike(run, "on", [1], freeze)
    [fault] = run.go().status.faults
    assert (fault.kind, fault.arm, run.result.rounds) == ("hung", "on", 1)


@pytest.mark.parametrize(("action", "verdict"), [(panic, "undecided"), (destroy, "same")])
def test_only_an_arms_own_failures_are_held_against_it(local_run, action, verdict):
    run = local_run(rounds=4, arms=ALIKE)
    strike(run, "on", [2], action)
    report = describe_result(run.go())
    assert (len(report["faults"]), report["results"][0]["verdict"]) == (1, verdict)
    assert bool(report["failing_arms"]) == (action is panic)


def test_failures_in_both_arms_are_no_finding(local_run):
    run = local_run()

    def on_request(request):
        if request.operation == "run" and (request.guest, request.boot) in {("on", 1), ("off", 2)}:
            panic(run.lab.arms[request.guest])

    run.lab.on_request = on_request
    report = describe_result(run.go())
    assert ([fault["arm"] for fault in report["faults"]], report["failing_arms"]) == (
        ["on", "off"],
        [],
    )


def test_a_guest_that_has_never_booted_is_not_tried_again(local_run):
    run = local_run()
    run.lab.on_request = lambda request: request.guest == "on" and panic(run.lab.arms["on"])
    result = run.go()
    assert (result.status.state, run.lab.arms["on"].boots) == ("failed", 1)
    assert [fault.kind for fault in result.status.faults] == ["panicked"]


def test_a_guest_with_no_room_to_write_ends_the_run_and_is_not_blamed(local_run):
    def starve(_guest):
        raise MachineError("Arm on could not write", None, "disk-full", "on", "")

    run = local_run()
    strike(run, "on", [1], starve)
    report = describe_result(run.go())
    assert (report["state"], len(report["faults"]), report["failing_arms"]) == ("failed", 1, [])


def test_a_resumed_run_gets_its_attempts_afresh_and_keeps_its_faults(local_run):
    run = local_run()
    strike(run, "on", [1, 2, 3, 4], panic)
    assert run.go().status.state == "failed"
    result = run.resume()
    assert (result.status.state, len(result.status.faults)) == ("finished", 4)


@pytest.mark.parametrize(
    ("boots", "outcome"), [([2], ("finished", 2, 2)), ([2, 3, 4], ("failed", 1, 3))]
)
def test_when_libvirt_fails_the_lab_is_opened_anew_but_not_for_ever(local_run, boots, outcome):
    def fail(_guest):
        raise HostError("The connection to libvirt was lost.")

    run, opened = local_run(rounds=2), []
    strike(run, "on", boots, fail)
    result = run.go(lambda *_: opened.append(True) or contextlib.nullcontext(run.lab.as_lab()))
    assert (result.status.state, result.rounds, len(opened)) == outcome
    assert {(fault.kind, fault.arm) for fault in result.status.faults} == {("libvirt", None)}


@pytest.mark.parametrize("guest_dies", [False, True])
def test_a_round_in_which_the_host_slept_is_discarded_and_no_arm_is_blamed(
    local_run, monkeypatch, guest_dies
):
    def sleep(guest):
        slept = suspend._seconds_asleep() + 600
        monkeypatch.setattr(suspend, "_seconds_asleep", lambda: slept)
        if guest_dies:
            guest.process.kill()

    run = local_run(rounds=2)
    strike(run, "on", [2], sleep)
    report = describe_result(run.go())
    assert (report["rounds"], run.lab.arms["on"].boots, report["failing_arms"]) == (2, 3, [])
    assert run.warned("Round 2 was started again: The host was suspended for 600 s.")
