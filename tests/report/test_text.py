import re

from tests.support.plans import BIND, CROSSED, costs_only_on_two_cpus
from twinbench.model.status import Failure


def test_a_finished_run_shows_its_arms_their_differences_and_each_verdict(start):
    run = start(rounds=6, effects={"syscall": 0.1}, noise=0)
    run.end()
    text = run.text()
    assert text.startswith("What does page-table isolation cost?\nRun run0: finished, 6 rounds")
    assert re.search(r"Arm on: kvm, Linux 6\.12\S+, 1 vCPU, .*, verified", text)
    assert "meltdown: Vulnerable -> Mitigation: PTI" in text
    assert re.search(r"syscall +1\.50 us +1\.65 us +\+10\.0% +\+9\.\d% to \+10\.\d% +worse", text)
    assert re.search(r"context-switch .* \+0\.0% .* same", text)
    assert "resume" not in text
    assert max(map(len, text.splitlines())) <= 80


def test_an_undecided_run_says_how_to_go_on_once_it_has_ended(start):
    run = start(rounds=2)
    assert "resume" not in run.text()
    run.end()
    assert re.search(r"syscall .* no interval yet +undecided", run.text())
    more = run.json()["grounds"]["more_rounds"]
    assert f"twinbench resume run0 --rounds {more}" in " ".join(run.text().split())


def test_a_failed_run_shows_the_cause_and_the_next_step(start):
    run = start()
    run.end("failed", Failure(message="The guest panicked.", hint="Check its kernel."))
    assert "The guest panicked.\nCheck its kernel." in run.text()
    assert "Arm off: not booted" in run.text()
    assert re.search(r"syscall .* no valid round", run.text())


def test_a_secondary_metric_is_indented_and_has_no_verdict(start):
    run = start(BIND, rounds=6)
    name = run.spec.points[0].definition.metrics[1].name
    assert re.search(rf"\n  {name} .*% to \S+%\n", run.text())


def test_interactions_get_a_table(start):
    text = start(CROSSED, 7, effects=costs_only_on_two_cpus, noise=0).text()
    assert "Does pti cost the same across cpus?" in text
    assert re.search(r"syscall +\+50\.0% .* differs", text)


def test_a_guests_escape_sequences_do_not_reach_the_terminal(start):
    run = start()
    run.begin_round(observed={"on": {"virt": "qemu"}})
    run.measure(0, problems={"on": "\x1b[2Jwrong\x07"})
    text = run.text()
    assert "NOT VERIFIED" in text
    assert "wrong" in text
    assert not {"\x1b", "\x07"} & set(text)
