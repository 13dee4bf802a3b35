import os
import signal

import pytest

UNTIL_TOLD = "until [[ -e $ROOT/go ]]; do sleep 0.05; done"


@pytest.fixture
def host(sandbox):
    sandbox.allow("sleep")
    return sandbox


def test_in_a_pipe_a_silent_step_gets_a_line_now_and_then(host):
    host.fake("slow", r"printf 'first\n10%%\r\e[1m20%%\e[0m\r\n\n'; sleep 3.5")
    result = host.call("apt.sh", "QUIET_SECONDS=2; step Working slow")
    title, *signs = (line.partition("] ")[2] for line in result.stdout.split("\n")[:-1])
    assert (title, set(signs), result.stderr) == ("Working", {"  20%"}, "")


def test_on_a_terminal_one_line_is_redrawn_and_then_erased(host):
    host.fake("slow", f"echo Unpacking; {UNTIL_TOLD}")
    command = host.step("apt.sh", "step Working slow; echo over; read -r")
    with host.on_terminal(command) as terminal:
        painted = terminal.sees("Unpacking") + terminal.sees("Unpacking")
        (host.root / "go").touch()
        painted += terminal.sees("over\r\n")
    assert painted.count(b"\n") == 2 and painted.endswith(b"\r\x1b[Kover\r\n")


def test_nothing_is_drawn_over_sudos_question(host):
    host.log_in("ada")
    host.fake("sudo", "sleep 2.5")
    command = host.step("apt.sh", "step Working as_root true; echo over; read -r")
    with host.on_terminal(command) as terminal:
        assert b"still going" not in terminal.sees("over")


def test_ctrl_c_ends_the_step_and_all_that_follows(host):
    host.fake("slow", f"echo Unpacking; {UNTIL_TOLD}")
    with host.on_terminal(host.step("apt.sh", "step Working slow || true")) as terminal:
        terminal.sees("Unpacking")
        os.killpg(terminal.process.pid, signal.SIGINT)
        assert terminal.process.wait(30) == -signal.SIGINT


def test_a_daemon_that_a_step_starts_does_not_hold_it_up(host):
    host.fake("installer", f"({UNTIL_TOLD}) & exit 7")
    try:
        assert host.call("apt.sh", "step Working as_root installer").returncode == 7
    finally:
        (host.root / "go").touch()


def test_a_failure_shows_no_line_of_an_earlier_step(host):
    result = host.call("apt.sh", "step One echo earlier; step Two echo later; end_of_log")
    assert "    later\n" in result.stdout and "earlier" not in result.stdout


def test_a_log_that_cannot_be_written_stops_it_before_the_step(host):
    host.log.parent.touch()
    host.fake("installer")
    result = host.call("apt.sh", "step Working installer")
    assert result.returncode == 1 and "TWINBENCH_CACHE" in result.stderr
    assert host.calls("installer") == []
