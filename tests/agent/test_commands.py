import os
import signal

import pytest

from twinbench.agent.commands import OUTPUT_LIMIT
from twinbench.runner.replies import Finished

CHILD = "sleep 30 & echo $! > child;"


def test_a_commands_reply_is_what_the_controller_expects(agent):
    done = Finished(**agent.run("echo out; echo err >&2; sleep 0.1; exit 3"))
    assert (done.status, done.stdout, done.stderr) == (3, "out\n", "err\n")
    assert (done.timed_out, done.dropped) == (False, 0)
    assert 0.1 <= done.elapsed < 10
    assert done.after.context_switches >= done.before.context_switches


def test_a_command_gets_its_folder_and_variables_and_none_of_the_agents(agent):
    done = agent.run('pwd; echo "$MINE|$PYTEST_CURRENT_TEST"', env={"MINE": "a 'b' $c"})
    assert done["stdout"] == f"{agent.folder}\na 'b' $c|\n"


def test_the_scratch_folder_is_made(agent):
    assert agent.run('test -d "$TB_SCRATCH"')["status"] == 0


def test_a_command_cannot_read_the_protocols_stream(agent):
    done = agent.run("cat", timeout=5)
    assert (done["status"], done["stdout"]) == (0, "")


@pytest.mark.parametrize("hang", ["wait", "exec >&- 2>&-; wait", "yes >&2"])
def test_the_time_limit_ends_a_command_and_its_children_and_keeps_its_output(agent, hang):
    command = f"trap '' TERM; {CHILD} echo begun; {hang}"
    done = agent.run(command, timeout=0.5, leave_children=True)
    assert (done["timed_out"], done["status"], done["stdout"]) == (True, -signal.SIGKILL, "begun\n")
    assert 0.5 <= done["elapsed"] < 10
    assert agent.has_ended("child")


def test_children_are_ended_and_not_waited_for(agent):
    done = agent.run(f"{CHILD} true")
    assert (done["status"], done["timed_out"]) == (0, False)
    assert done["elapsed"] < 10
    assert agent.has_ended("child")


def test_children_can_be_left_on_request(agent):
    agent.run(f"{CHILD} true", leave_children=True)
    assert not agent.has_ended("child", within=0.1)
    os.kill(int((agent.folder / "child").read_text()), signal.SIGKILL)


def test_long_output_keeps_its_start_and_its_end(agent):
    whole = "".join(f"{number}\n" for number in range(1, 200_001))
    done, half = agent.run("seq 200000"), OUTPUT_LIMIT // 2
    assert done["stdout"] == f"{whole[:half]}\n[output cut]\n{whole[-half:]}"
    assert done["dropped"] == len(whole) - OUTPUT_LIMIT


def test_the_most_binary_output_still_fits_a_frame(agent):
    flood = f"head -c {OUTPUT_LIMIT} /dev/zero"
    done = agent.run(f"{flood}; {flood} | tr '\\0' '\\377' >&2")
    assert (done["stdout"], done["stderr"]) == ("\0" * OUTPUT_LIMIT, "\ufffd" * OUTPUT_LIMIT)


def test_missing_programs_are_listed(agent):
    reply = agent.ask("find_missing", programs=["sh", "no-such-program"])
    assert reply["result"] == {"missing": ["no-such-program"]}


def test_a_plain_exec_starts_no_shell_and_anything_else_does(agent):
    # A shell would put its own value in place of this one.
    assert "OPTIND=7" in agent.run("exec env", env={"OPTIND": "7"})["stdout"]
    assert "OPTIND=7" not in agent.run("exec env;", env={"OPTIND": "7"})["stdout"]
    assert agent.run("exec printenv PWD")["stdout"] == agent.run("pwd")["stdout"]
    assert agent.run("exec echo $HOME")["stdout"] == "/root\n"


def test_a_plain_exec_of_a_missing_program_fails_as_in_a_shell(agent):
    done = agent.run("exec no-such-program")
    assert done["status"] == 127
    assert "not found" in done["stderr"]
