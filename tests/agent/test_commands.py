import re
import signal

import pytest

from twinbench.agent.frames import OUTPUT_LIMIT
from twinbench.machines.replies import Finished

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
    done = agent.run(command, timeout=0.5, keep="boot")
    assert (done["timed_out"], done["status"], done["stdout"]) == (True, -signal.SIGKILL, "begun\n")
    assert 0.5 <= done["elapsed"] < 10
    assert agent.has_ended("child")


def test_children_are_ended_and_not_waited_for(agent):
    done = agent.run(f"{CHILD} true")
    assert (done["status"], done["timed_out"]) == (0, False)
    assert done["elapsed"] < 10
    assert agent.has_ended("child")


def test_children_can_be_kept_until_they_are_ended_by_name(agent):
    agent.run(f"{CHILD} true", keep="service")
    agent.ask("end_kept", name="trial")
    assert not agent.has_ended("child", within=0.1)
    agent.ask("stop_service", name="service")
    assert agent.has_ended("child")


def test_long_output_keeps_whole_lines_of_its_start_and_its_end(agent):
    whole = "".join(f"{number}\n" for number in range(1, 200_001))
    done = agent.run("seq 200000")
    start, end = done["stdout"].split("[output cut]\n")
    assert whole.startswith(start) and start.endswith("\n") and whole.endswith(f"\n{end}")
    assert OUTPUT_LIMIT - 20 < len(start + end) == len(whole) - done["dropped"] <= OUTPUT_LIMIT


@pytest.mark.parametrize("flood", ["seq 40000", "seq -f n%g=1 40000", "head -c 300000 /dev/zero"])
def test_a_problem_line_is_never_lost_to_the_cut(agent, flood):
    lines = "printf '\\nproblem=checksum wrong\\nproblem=second\\n'"
    done = Finished(**agent.run(f"{flood}; {lines}; {flood}; echo; echo v=1"))
    assert done.dropped
    assert "\nproblem=checksum wrong\n" in done.stdout


def test_a_value_in_the_cut_replaces_an_earlier_one(agent):
    done = agent.run("echo v=1; seq 40000; echo v=2; seq 40000; echo v=3; seq 40000")
    assert re.findall("v=.*", done["stdout"]) == ["v=1", "v=3"]


def test_the_end_of_a_cut_line_is_no_pair(agent):
    done = agent.run("head -c 300000 /dev/zero | tr '\\0' ' '; echo v=5")
    assert " ...\n[output cut]\n... " in done["stdout"] and done["stdout"].endswith(" v=5\n")


def test_a_result_after_a_long_progress_bar_is_kept(agent):
    done = agent.run("echo Header; yes progress | head -30000 | tr '\\n' '\\r'; echo requests: 99")
    assert done["stdout"].startswith("Header\n") and done["stdout"].endswith("\rrequests: 99\n")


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
