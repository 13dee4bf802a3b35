import threading
import time

import pytest

from twinbench.errors import InputError, TwinbenchError
from twinbench.execution.control import listen, send_order, serve_orders
from twinbench.model.requests import Order
from twinbench.store.ownership import private_file
from twinbench.store.reader import Run


def wait_until_paused(path):
    deadline = time.monotonic() + 20
    with Run(path) as run:
        while run.status().state != "paused":
            assert time.monotonic() < deadline
            time.sleep(0.01)


@pytest.fixture
def paused_run(local_run):
    """A run in a thread of its own, paused during the second trial of its second round."""
    run = local_run(rounds=2)
    run.at_command(6, lambda: run.steering.submit(Order("pause")))
    run.thread = threading.Thread(target=run.go)
    run.thread.start()
    try:
        wait_until_paused(run.path)
        yield run
    finally:
        run.steering.submit(Order("interrupt"))
        run.thread.join()


def actions(result):
    return [event.text for event in result.events if event.kind == "action"]


def test_a_pause_lets_the_trial_end_freezes_every_guest_and_loses_nothing(paused_run):
    run = paused_run
    time.sleep(0.25)
    assert len(run.trials(2)) == 2
    assert not any(guest.awake for guest in run.lab.guests.values())
    run.steering.submit(Order("resume"))
    run.thread.join()
    assert (run.result.status.state, run.result.rounds) == ("finished", 2)
    assert (len(run.lab.asked("run")), run.lab.arms["on"].boots) == (8, 2)
    assert actions(run.result) == ["pause", "resume"]
    assert run.steering.paused_seconds >= 0.25


def test_a_paused_run_can_be_stopped(paused_run):
    paused_run.steering.submit(Order("stop"))
    paused_run.thread.join()
    assert (paused_run.result.status.state, paused_run.result.rounds) == ("stopped", 1)


@pytest.mark.parametrize(("command", "state"), [("stop", "stopped"), ("interrupt", "interrupted")])
def test_a_round_that_is_cut_short_never_counts_and_is_run_again(local_run, command, state):
    run = local_run(rounds=2)
    run.at_command(8, lambda: run.steering.submit(Order(command)))
    result = run.go()
    [row] = result.primary_rows
    assert (result.status.state, result.rounds) == (state, 1)
    assert (row.judgement.rounds, row.provisional) == (1, None)

    result = run.resume()
    assert (result.status.state, result.primary_rows[0].judgement.rounds) == ("finished", 2)
    cut, again = ([trial.arm for trial in run.trials(attempt)] for attempt in (2, 3))
    assert (len(again), again[:3]) == (4, cut)
    assert actions(result) == [command, "resume"]


def test_a_finished_run_goes_on_only_for_the_rounds_that_are_added(local_run):
    run = local_run()
    run.go()
    with pytest.raises(InputError, match="has finished"):
        run.resume()
    assert run.resume(rounds=2).rounds == 3


def test_commands_cross_the_private_socket_even_from_a_deep_folder(tmp_path):
    run_file, taken = tmp_path / ("deep" * 40) / "a1b2c3d4.db", []
    private_file(run_file, ".sock").parent.mkdir(parents=True)
    with listen(run_file) as listener:
        serve_orders(listener, taken.append)
        send_order(run_file, Order("pause"))
        with pytest.raises(TwinbenchError, match="does not answer"):
            send_order(run_file, Order("explode"))
        send_order(run_file, Order("resume", 3))
        send_order(run_file, Order("focus", 2, "fork"))
    assert taken == [Order("pause"), Order("resume", 3), Order("focus", 2, "fork")]
