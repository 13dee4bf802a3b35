"""Trials that invite a confident wrong answer, from the file to the verdict and the hosts."""

import pytest

from tests.support.trial_files import make_csv, served


@pytest.fixture
def judged(imported, twinbench):
    def judged(trial, *options, **sizes):
        assert imported(make_csv(trial, **sizes), "--control", "off", *options).status == 0
        return twinbench("report", "last", "--fleet", 40, "--json").json

    return judged


def verdict(result):
    return result["results"][0]["verdict"], result["decision"]


def need(result):
    [found] = result["capacity"]["needs"]
    return found["basis"], found["hosts"]


def test_an_arms_stalls_are_in_its_verdict_and_its_hosts(judged):
    result = judged(lambda on, _, number: {"time": 3 if on and number % 6 == 0 else 1})
    row = result["results"][0]
    assert (verdict(result), need(result)) == (("worse", "no-go"), ("time per job", 54))
    assert row["low_pct"] < 33.3 < row["high_pct"] < 36
    assert row["arm_value"] / row["control_value"] == pytest.approx(1 + row["change_pct"] / 100)


def test_stalls_in_every_other_round_are_not_the_same(judged):
    result = judged(lambda on, at, number: {"time": 6 if on and at % 2 and not number else 1})
    assert result["results"][0]["change_pct"] == pytest.approx(20.8, abs=0.5)
    assert verdict(result)[0] != "same" and result["decision"] != "go"


def test_stalls_that_both_arms_have_cost_nothing(judged):
    result = judged(lambda on, _, number: {"time": 3 if number % 6 == on else 1})
    assert verdict(result) == ("same", "go")


@pytest.mark.parametrize("limited", ["control", "arm", "both"])
def test_where_the_driver_limits_either_arm_the_hosts_come_from_cpu(judged, limited):
    def trial(on, *_):
        is_limited = limited in ("both", "arm" if on else "control")
        return served(1000, 40 if on else 28, limited=is_limited)

    result = judged(trial)
    assert (verdict(result), need(result)) == (
        ("undecided", "not-decided"),
        ("CPU per operation", 58),
    )
    assert result["results"][0]["bound"]


def test_a_loss_under_a_bottleneck_is_only_the_least_that_it_can_be(judged):
    result = judged(lambda on, *_: served(900 if on else 1000, 30 if on else 20, limited=True))
    assert "throughput fell by at least 10.0%" in " ".join(result["finding"])
    assert need(result) == ("CPU per operation", 60)


def test_equal_throughput_for_more_cpu_shows_a_bottleneck_that_no_trial_marks(judged):
    result = judged(lambda on, *_: served(2000, 130 if on else 100))
    assert (verdict(result)[0], need(result)) == ("undecided", ("CPU per operation", 52))
    finding = " ".join(result["finding"])
    assert "CPU per operation rose by " in finding and "52 hosts" in finding


@pytest.mark.parametrize(("cpu", "decision"), [(28, "not-decided"), (16, "go")])
def test_a_gain_under_a_bottleneck_is_a_go_only_if_cpu_agrees(judged, cpu, decision):
    result = judged(lambda on, *_: served(1100 if on else 1000, cpu if on else 20, limited=True))
    assert verdict(result) == ("better", decision)


def test_utilisation_is_not_cpu_per_operation(judged):
    result = judged(lambda on, *_: {"time": 0.8 if on else 1, "cpu_percent": 75 if on else 60})
    assert need(result)[0] == "time per job" and need(result)[1] <= 33


def test_user_and_system_cpu_count_together_under_other_names_too(judged):
    def trial(on, *_):
        return {"throughput": 9, "usr_cpu_per_req": 5, "sys_cpu_per_req": 7.4 if on else 5}

    assert need(judged(trial)) == ("CPU per operation", 50)


def test_a_tripled_p99_is_named_and_has_a_verdict_when_asked_for(judged):
    def trial(on, *_):
        return {"throughput": 5000, "p99": 30 if on else 10}

    result = judged(trial)
    assert (verdict(result), result["results"][1]["verdict"]) == (("same", "go"), None)
    assert "p99 rose by 200%" in " ".join(result["finding"])
    assert "Outside the verdicts, p99 moved far." in result["grounds"]["text"]
    result = judged(trial, "--judge", "p99")
    assert (result["results"][1]["verdict"], result["decision"]) == ("worse", "no-go")


def test_many_noisy_secondary_metrics_name_nothing(judged):
    result = judged(lambda *_: {"time": 1} | {f"m{n}": 1 for n in range(60)}, noise=0.2, trials=2)
    assert not [each for each in result["finding"] if "rose" in each or "fell" in each]


def test_one_failed_trial_in_480_withholds_nothing(judged):
    def trial(*place):
        return {"time": 1, "valid": place != (True, 3, 7)}

    assert verdict(judged(trial, rounds=10, trials=24)) == ("same", "go")


def test_a_timer_that_steps_by_a_tenth_shows_no_sameness(judged):
    result = judged(lambda _, __, number: {"time": 0.11 if number == 3 else 0.1}, noise=0)
    assert verdict(result) == ("undecided", "not-decided")
    assert "steps of 10.0%" in result["results"][0]["withheld"]


def test_an_arm_that_lacks_half_the_rounds_is_not_the_same(judged):
    result = judged(lambda on, at, _: None if on and at % 2 else {"time": 1}, rounds=12)
    assert verdict(result) == ("undecided", "not-decided")


def test_a_twentyfold_time_is_worse_after_two_rounds(judged):
    assert verdict(judged(lambda on, *_: {"time": 20 if on else 1}, rounds=2)) == ("worse", "no-go")


def test_undecided_capacity_is_a_range(judged, twinbench):
    result = judged(lambda on, at, _: {"time": 1 + on * (0.1, -0.05, 0.03, -0.02)[at % 4]})
    [found] = result["capacity"]["needs"]
    assert not found["decided"] and found["low_hosts"] < 40 < found["high_hosts"]
    assert "{low_hosts} to {high_hosts} hosts".format(**found) in " ".join(result["finding"])


def test_a_direction_is_never_guessed(imported):
    content = make_csv(lambda on, *_: {"score": 70 if on else 100})
    refused = imported(content)
    assert (refused.status, "--better" in refused.err) == (2, True)
    for better, expected in (("higher", "worse"), ("lower", "better")):
        assert verdict(imported(content, "--better", better, "--json").json)[0] == expected


def test_better_outranks_a_unit_and_leaves_times_alone_where_another_metric_needs_it(imported):
    uptime = make_csv(lambda on, *_: {"p99": 70 if on else 100}).replace("p99", "uptime")
    assert verdict(imported(uptime, "--better", "higher", "--json").json)[0] == "worse"
    score = make_csv(lambda *_: {"score": 5}).replace("web", "game")
    result = imported(f"{uptime}\n{score}", "--better", "higher", "--json").json
    assert [row["better"] for row in result["results"]] == ["lower", "higher"]


def test_one_workloads_direction_says_nothing_of_anothers(imported):
    stated = make_csv(lambda *_: {"throughput": 100}).replace("web", "dns")
    silent = make_csv(lambda on, *_: {"throughput": 70 if on else 100}).replace("higher", "")
    refused = imported(f"{stated}\n{silent}")
    assert (refused.status, "better or worse for web" in refused.err) == (2, True)


def test_a_metric_of_no_known_direction_cannot_be_judged(imported):
    refused = imported(make_csv(lambda *_: {"time": 1, "score": 5}), "--judge", "score")
    assert (refused.status, "'score'" in refused.err) == (2, True)
