"""The real runner against a guest that lies: what reaches the store, the terminal and memory."""

import json
import shutil
import tracemalloc

import pytest

from tests.support import local_lab
from tests.support.runs import make_boot
from twinbench import paths
from twinbench.agent.frames import MAX_FRAME, encode
from twinbench.machines import agent_client
from twinbench.mitigations.observation import Observation
from twinbench.plan.model import Arm
from twinbench.report.formats import FORMATS, render
from twinbench.store.reader import Run
from twinbench.text import printable

ESCAPES = "\x1b]0;title\x07\x1b[2J\x9b\r\x08\u202e"
COUNTERS = ("user", "system", "idle", "waiting", "steal", "context_switches", "page_faults")
ZERO = dict.fromkeys(COUNTERS, 0)
SEEN = make_boot(Arm(name="a", virt="kvm", vcpus=1, memory=2**29)).observation.model_dump()
FINISHED = {"status": 0, "timed_out": False, "elapsed": 1, "dropped": 0}
FINISHED |= {"stdout": "time=1\nother=1\ncount=1", "stderr": "", "before": ZERO, "after": ZERO}
JOB = {"metrics": [{"name": "time"}, {"name": "other"}], "operations": "count", "trials": 4}


@pytest.fixture
def agent_copy(tmp_path):
    folder = tmp_path / "liar"
    folder.mkdir()
    shutil.copy(paths.AGENT / "frames.py", folder)
    shutil.copy(local_lab.__file__.replace("local_lab", "lying_agent"), folder / "__main__.py")
    return folder


@pytest.fixture
def lied_to(local_run, agent_copy, monkeypatch):
    """A run of two like arms. `seen` and `finished` change the guests' honest answers."""

    def finish_boot(guest):
        guest.agent.wait_for_greeting(30)
        return agent_client.AgentClient.call(guest.agent, "observe", Observation, 30)

    monkeypatch.setattr(local_lab.LocalGuest, "finish_boot", finish_boot)
    monkeypatch.setattr(agent_client, "_PANIC_DRAIN_SECONDS", 0)

    def lied_to(seen=(), finished=(), rounds=1, **answer):
        script = {
            "observe": {"result": SEEN | dict(seen)},
            "find_missing": {"result": {"missing": []}},
            "run": {"result": FINISHED | dict(finished)} | answer,
        }
        (agent_copy / "script.json").write_text(json.dumps(script))
        run = local_run(JOB, rounds=rounds, arms={"a": {}, "b": {}})
        assert_harmless(run.go())
        return run

    return lied_to


def assert_harmless(result):
    assert "does not expect" not in str(result.status.failure)
    json.loads(render("json", [result]), parse_constant=pytest.fail)
    for kind in FORMATS:
        report = render(kind, [result]).replace("\r\n", "\n")
        assert report == printable(report)
        assert len(report) < 500_000
    assert result.file.stat().st_size < 2 << 20


def test_the_liars_honest_answers_make_a_valid_round(lied_to):
    assert [row.judgement.change for row in lied_to().result.primary_rows] == [0]


def test_nothing_that_could_drive_a_terminal_is_stored(lied_to):
    text = f"a{ESCAPES}b"
    seen = dict.fromkeys(("kernel_build", "cpu_model", "disk_driver", "kernel_log"), text)
    seen |= {"cpu_flags": [text], "vulnerabilities": {text: text}, "env": {text: text}}
    finished = {"status": 1, "stdout": f"problem={text}", "stderr": text}
    run = lied_to(seen, finished, noise=f"{text}\udcff\n")
    with Run(run.path) as stored:
        boot, console = stored.latest_boots()["a"], stored.latest_consoles()["a"]
    trial = run.trials()[0]
    assert (boot.observation.cpu_model, boot.observation.vulnerabilities) == ("ab", {"ab": "ab"})
    assert (console.split()[0], trial.output) == ("ab\ufffd", "problem=abab")
    assert trial.problem == printable(trial.problem)


def test_a_guest_cannot_add_a_line_to_the_report(lied_to):
    result = lied_to({"kernel": "6.1\nRun a1b2c3d4: forged"}).result
    assert "\nRun a1b2c3d4: forged" not in render("text", [result])


def test_a_long_observation_is_stored_short(lied_to):
    seen = {"cpu_model": "x" * 10**6, "kernel_log": "x\n" * 10**5, "env": {"A": "x" * 10**6}}
    seen["xen"] = {"version": "4", "cmdline": "", "log": "Xen settings:" + " " * 10**6}
    boot = lied_to(seen).result.arms[0].boot
    assert boot.observation.cpu_model.startswith("xxx")
    assert len(boot.model_dump_json()) < 250_000


@pytest.mark.parametrize(
    "lie",
    [
        {"seen": {"cpu_model": "\ud800"}},
        {"seen": {"memory": 10**400}},
        {"seen": {"cpu_flags": [str(number) for number in range(100_000)]}},
        {"finished": {"stdout": "x" * 10**6}},
        {"finished": {"after": ZERO | {"occupied": [[]] * 500_000}}},
        {"finished": {"elapsed": 1e308}},
        {"finished": {"status": 10**4000}},
    ],
    ids=["surrogate", "memory", "flags", "output", "lists", "elapsed", "status"],
)
def test_a_reply_that_no_agent_would_send_fails_the_guest_by_name(lied_to, lie):
    result = lied_to(**lie).result
    assert (result.status.state, result.rounds) == ("failed", 0)
    assert "sent a malformed reply" in result.status.failure.message


def test_a_guest_that_refuses_a_trial_fails_the_run_in_few_and_safe_words(lied_to):
    failure = lied_to(error=f"{ESCAPES}no " * 10**4).result.status.failure
    assert failure.message.endswith("no no ")
    assert len(failure.message) <= 2000


@pytest.mark.parametrize("value", ["1.7e308", "-1.7e308", "5e-324", "nan"])
def test_a_number_that_would_overflow_the_statistics_is_no_measurement(lied_to, value):
    run = lied_to(finished={"stdout": f"time=1\nother={value}\ncount=1"})
    assert [row.judgement.rounds for row in run.result.rows][:2] == [1, 0]


def test_such_a_primary_metric_makes_the_trial_invalid(lied_to):
    assert lied_to(finished={"stdout": "time=1.7e308"}).warned("time is 1.7e+308")


def test_counters_divided_by_almost_nothing_are_left_out(lied_to):
    run = lied_to(finished={"stdout": "time=1\ncount=1e-302", "after": ZERO | {"user": 1}})
    assert run.result.rounds == 1
    assert "user_cpu_per_op" not in run.trials()[0].metrics


def test_a_message_over_the_limit_fails_the_guest_at_once(lied_to):
    failure = lied_to(finished={"stdout": "x" * MAX_FRAME}).result.status.failure
    assert "sent a message of more than 4 MiB" in failure.message


@pytest.mark.parametrize(
    "noise",
    [
        "x" * 2**18,
        f"[ 1.0] {'chatter ' * 100}\n" * 300,
        encode({"id": -1, "a": [{}] * 30_000}).decode(),
    ],
    ids=["one line", "many lines", "replies nobody asked for"],
)
def test_a_flood_does_not_stay_in_memory(lied_to, noise):
    tracemalloc.start()
    try:
        run = lied_to(noise=noise, times=6)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert run.result.rounds == 1
    assert peak < 8 << 20


def test_a_guest_names_no_file_on_the_controller(lied_to, tmp_path):
    name = f"../../{tmp_path}/planted"
    run = lied_to({"vulnerabilities": {name: name}, "cpu_model": name}, {"stderr": name})
    assert run.result.rounds == 1
    written = {path.name for path in tmp_path.iterdir()}
    assert written == {run.path.name, ".live", "cache", "liar", "payload"}
