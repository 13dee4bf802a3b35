import pytest

from twinbench.agent.frames import encode
from twinbench.agent.server import OPERATIONS, find_function


def test_the_agent_greets_and_greets_again_if_asked(agent):
    agent.send(encode({"id": 0, "op": "greet"}))
    assert agent.greeting == agent.receive() == {"id": 0, "result": {}}


def test_a_repeated_request_runs_once_and_gets_the_same_reply(agent):
    request = agent.frame("run", **agent.command("echo once >> log"))
    agent.send(request * 2)
    assert agent.receive() == agent.receive()
    agent.run("echo next >> log")
    assert (agent.folder / "log").read_text() == "once\nnext\n"


def test_a_damaged_request_does_not_run(agent):
    request = agent.frame("run", **agent.command("touch good"))
    agent.send(b"noise\xff" + request.replace(b"good", b"harm") + request)
    assert agent.receive()["result"]["status"] == 0
    assert (agent.folder / "good").exists()
    assert not (agent.folder / "harm").exists()


@pytest.mark.parametrize(
    ("op", "args"),
    [("dance", {}), ("run", {"wrong": 1}), ("check_service", {"name": "never-started"})],
)
def test_a_bad_request_gets_an_error_and_the_agent_goes_on(agent, op, args):
    assert agent.ask(op, **args)["error"]
    assert agent.run("true")["status"] == 0


@pytest.mark.parametrize(
    "changes", [{"folder": "no-such-folder"}, {"env": {"A": "\0"}}], ids=["folder", "nul"]
)
def test_a_command_that_cannot_start_gets_an_error_and_the_agent_goes_on(agent, changes):
    assert agent.ask("run", **agent.command("true", **changes))["error"]
    assert agent.run("true")["status"] == 0


def test_every_operation_can_be_loaded():
    assert all(callable(find_function(name)) for name in OPERATIONS.values())
