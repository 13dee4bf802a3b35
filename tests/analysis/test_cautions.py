import pytest

from tests.support.listings import RETPOLINES, amd_v2
from tests.support.runs import PAIR, make_host


def test_a_clean_run_on_hardware_has_no_label_or_warning(start):
    result = start(rounds=6).result()
    assert (result.labels, result.warnings) == ((), ())


@pytest.mark.parametrize(
    ("host", "name", "words"),
    [
        ({"accelerator": "qemu", "why_emulated": "No KVM here."}, "emulated", "No KVM here."),
        ({"nested": True}, "nested", "exits that PV avoids"),
        ({"host_is_guest": True}, "nested", "itself a virtual machine"),
    ],
)
def test_every_format_says_what_the_numbers_describe(start, host, name, words):
    run = start(bench=make_host(**host))
    [label] = run.json()["labels"]
    assert (label["name"], run.json()[name]) == (name, True)
    assert words in label["text"]
    assert f"{name.upper()}: {label['text']}" in " ".join(run.text().split())


def test_a_mitigation_that_the_cpu_does_not_need_is_labelled_forced(start):
    run = start()
    unaffected = {"cpu_bugs": (), "vulnerabilities": {"meltdown": "Not affected"}}
    run.begin_round(observed={"off": unaffected, "on": unaffected})
    [label] = run.result().labels
    assert label.name == "forced"
    assert label.text.startswith("Arm on: ")


def test_a_switch_that_did_part_of_its_work_earns_one_warning_for_all_its_arms(start):
    words = "spectre_v2_user=on"
    run = start(PAIR.replace('"pti=', f'"{words} pti='))
    seen = {"vulnerabilities": amd_v2(RETPOLINES, "disabled", "always-on"), "cpu_flags": ("stibp",)}
    run.begin_round({"off": seen, "on": seen})
    [warning] = run.result().warnings
    assert warning.startswith(f"In arms off and on, {words} left STIBP off")


def test_an_arm_that_fails_is_named_and_loses_its_verdict(start):
    run = start(rounds=6, effects={"syscall": -0.5})
    assert run.json()["results"][0]["verdict"] == "better"
    run.begin_round()
    run.measure(0, problems={"on": "exit status 1"})
    run.complete_round()
    report, trials = run.json(), run.spec.points[0].sizing.trials
    assert (report["results"][0]["verdict"], report["results"][0]["rounds"]) == ("undecided", 6)
    invalid, withheld = report["warnings"]
    assert invalid == f"syscall in arm on had {trials} invalid trials; the first: exit status 1"
    assert withheld.startswith("syscall stays undecided: failures fall on one arm")


def test_the_runners_warnings_and_dropped_points_are_shown_and_its_notes_are_not(start):
    run = start()
    run.writer.add_event("warning", "The host is hot.")
    run.writer.add_event("note", "Round 1 began.")
    run.writer.update(dropped={2: "it failed"})
    assert run.text().endswith(
        "Warning: The host is hot.\nWarning: compute was dropped from the run: it failed"
    )
