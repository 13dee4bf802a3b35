SERVER = "sleep 30 & echo $! > worker; echo $$ > server; sleep 0.2; touch up; wait"


def start(agent, command=SERVER, ready="test -e up", **changes):
    return agent.ask("start_service", name="web", ready=ready, **agent.command(command, **changes))


def test_a_service_is_ready_when_its_start_returns_and_outlives_trials(agent):
    assert start(agent)["result"] == {}
    assert agent.run("test -e up")["status"] == 0
    assert agent.ask("check_service", name="web")["result"] == {}
    assert not agent.has_ended("worker", within=0)


def test_stopping_asks_first_and_then_ends_the_workers_that_remain(agent):
    stubborn = "(trap '' TERM; touch up; exec sleep 30) & echo $! > worker"
    start(agent, f"trap 'touch asked; exit' TERM; {stubborn}; wait")
    assert agent.ask("stop_service", name="web")["result"] == {}
    assert (agent.folder / "asked").exists()
    assert agent.has_ended("worker")


def test_stopping_what_never_started_is_harmless(agent):
    assert agent.ask("stop_service", name="web")["result"] == {}


def test_a_service_that_dies_at_its_start_gives_its_last_words(agent):
    reply = start(agent, "echo port in use >&2; exit 4")
    assert reply["error"] == "it ended with status 4: port in use"


def test_a_service_that_never_gets_ready_gives_its_log_and_can_be_stopped(agent):
    reply = start(agent, f"echo loading; {SERVER}", ready="false", timeout=0.5)
    assert reply["error"] == "not ready after 0.5 s: loading"
    agent.ask("stop_service", name="web")
    assert agent.has_ended("server")


def test_a_service_that_dies_later_is_noticed(agent):
    start(agent)
    agent.run('kill -KILL "$(cat server)"')
    assert agent.has_ended("server")
    assert "status -9" in agent.ask("check_service", name="web")["error"]


def test_services_end_when_the_controller_goes_away(agent):
    start(agent)
    agent.process.stdin.close()
    assert agent.process.wait(20) == 0
    assert agent.has_ended("server")
    assert agent.has_ended("worker")
