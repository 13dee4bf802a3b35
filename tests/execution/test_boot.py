import json

import pytest

from tests.support.runs import make_boot

FINDINGS = [
    {"NAME": "MELTDOWN", "CVE": "CVE-2017-5754", "VULNERABLE": True, "INFOS": "no \x1b[31mPTI"},
    {"NAME": "ZENBLEED", "CVE": "CVE-2023-20593", "VULNERABLE": None, "INFOS": "cannot tell"},
]


def refusal(run):
    result = run.go()
    assert (result.status.state, result.status.failure.exit_status) == ("failed", 2)
    assert (result.rounds, run.trials()) == (0, [])
    return result.status.failure.message


@pytest.mark.parametrize(
    ("observed", "named"),
    [
        ({"cpu_flags": ("fpu",), "vulnerabilities": {"meltdown": "Vulnerable"}}, "pti=on"),
        ({"kernel": "5.10.0-1-amd64"}, "5.10.0-1-amd64"),
        ({"virt": "qemu"}, "qemu"),
    ],
)
def test_an_arm_that_is_not_what_was_asked_is_refused_before_any_trial(local_run, observed, named):
    run = local_run()
    run.lab.observed["on"] = observed
    message = refusal(run)
    assert "arm on: " in message and named in message
    assert not run.lab.asked("run")
    assert [arm.verified for arm in run.result.arms] == [True, False]


def test_a_missing_program_is_named_with_its_workload(local_run):
    message = refusal(local_run({"requires": ["sh", "no-such-program"]}))
    assert "lacks no-such-program (for job)." in message


def test_a_failing_setup_is_refused_with_its_output(local_run):
    message = refusal(local_run(arms={"a": {}, "b": {"setup": "echo no such knob; exit 4"}}))
    assert message == "The setup of arm b ended with status 4: no such knob"


def with_checker(local_run, script, rounds=1):
    run = local_run(checker=True, rounds=rounds)
    program = run.lab.payload / "bin" / "spectre-meltdown-checker"
    program.parent.mkdir()
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    run.go()
    return run


def test_the_checker_runs_once_in_each_arm_and_its_verdict_status_is_no_failure(local_run):
    script = f"cat <<'END'\nNote: not root\n{json.dumps(FINDINGS)}\nEND\nexit 2"
    run = with_checker(local_run, script, rounds=2)
    checked = [each.guest for each in run.lab.asked("run") if "checker" in each.command]
    assert sorted(checked) == ["off", "on"]
    for arm in run.result.arms:
        found = [(each.cve, each.vulnerable, each.text) for each in arm.boot.checker.findings]
        assert found == [("CVE-2017-5754", True, "no PTI"), ("CVE-2023-20593", None, "cannot tell")]


@pytest.mark.parametrize("output", ["", "Segmentation fault", '[{"CVE": "CVE-2017-5754"}]', "[]"])
def test_a_checker_without_findings_is_reported_and_the_run_goes_on(local_run, output):
    result = with_checker(local_run, f"echo '{output}'; exit 3").result
    assert (result.status.state, result.rounds) == ("finished", 1)
    problem = result.arms[0].boot.checker.problem
    assert str(problem).startswith("it gave no findings, and ended with status 3")


def test_an_interaction_across_a_factor_that_has_no_effect_is_refused(local_run):
    factors = {
        "pti": {"off": {"cmdline": "pti=off"}, "on": {"cmdline": "pti=on"}},
        "cpu": {"pcid": {}, "no-pcid": {"cpu": "-pcid"}},
    }
    run = local_run(arms={}, factors=factors)
    for arm in run.spec.plan.arms:
        flags = set(make_boot(arm).observation.cpu_flags) - {"pcid"}
        run.lab.observed[arm.name] = {"cpu_flags": tuple(flags)}
    assert "pcid" in refusal(run).partition(":")[2]
