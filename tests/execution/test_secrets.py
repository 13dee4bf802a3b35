"""A secret reaches the guests, and neither the run's file nor any output."""

import pytest

from twinbench.errors import PlanError
from twinbench.model.requests import Order
from twinbench.plan.reader import read_plan
from twinbench.service.steering import steer

SECRET = "Vq7-horse-Zk2-staple-Wm9"
PIECES = [SECRET[start : start + 8].encode() for start in range(0, 17, 4)]


@pytest.fixture(autouse=True)
def exported(monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", SECRET)


def stored_pieces(run):
    content = b"".join(file.read_bytes() for file in run.path.parent.glob(f"{run.path.name}*"))
    return [piece for piece in PIECES if piece in content]


def test_it_reaches_the_arms_and_the_driver_and_is_hidden_in_their_output(local_run):
    says = 'echo "logging in with $DB_PASSWORD"; echo time=${#DB_PASSWORD}'
    in_driver = {"name": "client", "run": says, "on": "driver"}
    run = local_run({"run": says}, in_driver, secrets=["DB_PASSWORD"])
    run.go()
    assert {(t.metrics["time"], t.output) for t in run.trials()} == {
        (len(SECRET), f"logging in with <secret>\ntime={len(SECRET)}\n")
    }
    assert stored_pieces(run) == []


@pytest.mark.parametrize(
    "workload",
    [
        {"run": 'echo "problem=refused $DB_PASSWORD"'},
        {"run": 'echo "$(printf %0185d 0) $DB_PASSWORD" >&2; exit 1'},  # a message cuts it short
        {"server": {"prepare": 'echo "bad key $DB_PASSWORD"; exit 1'}},
    ],
)
def test_a_failure_that_repeats_it_is_stored_without_it(local_run, workload):
    run = local_run(workload, rounds=2, secrets=["DB_PASSWORD"])
    run.go()
    assert "<secret>" in run.trials()[0].problem
    assert stored_pieces(run) == []


def test_a_setup_gets_it_and_its_failure_does_not_keep_it(local_run):
    arms = {"a": {}, "b": {"setup": 'echo "no user $DB_PASSWORD"; exit 1'}}
    run = local_run(arms=arms, secrets="DB_PASSWORD")
    assert run.go().status.failure.message.endswith("no user <secret>")
    assert stored_pieces(run) == []


def test_a_secret_of_digits_changes_no_measurement(local_run, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "120")
    run = local_run(secrets=["DB_PASSWORD"])
    run.go()
    assert {trial.metrics["time"] for trial in run.trials()} == {100, 120}


def test_a_short_one_is_hidden_inside_a_word_too(local_run, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "letmein")
    run = local_run({"run": "echo mysql -p$DB_PASSWORD; echo time=1"}, secrets=["DB_PASSWORD"])
    run.go()
    assert run.trials()[0].output == "mysql -p<secret>\ntime=1\n"


def test_one_that_is_not_text_is_refused(proposed, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "caf\udce9")
    with pytest.raises(PlanError, match="DB_PASSWORD is not UTF-8 text"):
        proposed(plan={"secrets": ["DB_PASSWORD"]})


def test_a_run_neither_starts_nor_resumes_without_it(local_run, proposed, monkeypatch):
    run = local_run(secrets=["DB_PASSWORD"])
    run.go()
    monkeypatch.delenv("DB_PASSWORD")
    with pytest.raises(PlanError, match="DB_PASSWORD is not set"):
        proposed(plan={"secrets": ["DB_PASSWORD"]})
    with pytest.raises(PlanError, match="DB_PASSWORD is not set"):
        steer([run.path], Order("resume", 1))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('secrets = ["KEY"]\n[arms.a]\nenv.KEY = "x"', "also sets KEY"),
        ('secrets = ["KEY"]\n[arms.a]\nvirt = "metal"', "reboots the host"),
        ('[arms.a]\nsecrets = ["KEY"]', "belongs to the plan"),
        ('secrets = ["KEY=hunter2"]\n[arms.a]', "only the name"),
        ('secrets = {KEY = "hunter2"}\n[arms.a]', "expected a list"),
    ],
)
def test_a_mistake_is_named_without_the_value(text, said):
    with pytest.raises(PlanError) as raised:
        read_plan(f'workloads = ["syscall"]\n{text}\n[arms.b]', "my.toml")
    assert said in f"{raised.value.message} {raised.value.hint}"
    assert "hunter2" not in raised.value.message
