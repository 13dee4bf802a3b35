"""Whether the cost differs between hosts."""

import json
from xml.etree import ElementTree

import pytest

from tests.support.machine_runs import MachineRun, make_machine, on_machines
from tests.support.plans import BIND, pair_with
from tests.support.runs import make_host
from twinbench.analysis.redaction import redact
from twinbench.report.formats import render
from twinbench.stats.delta import Limit
from twinbench.workloads.counters import judged_by_server_cpu

PLAN = pair_with('name = "syscall"', 'name = "compute"')


@pytest.fixture
def measure(tmp_path):
    def measure(name, effects, plan=PLAN, bench=None, **options):
        bench = bench or on_machines(make_machine(name), by_boot=True)
        path = tmp_path / f"{len(list(tmp_path.glob('*.db')))}.db"
        with MachineRun(path, plan, bench, effects=effects, **options) as run:
            run.end()
        return run.result()

    return measure


def between(*results):
    return json.loads(render("json", results), parse_constant=pytest.fail)["between_runs"]


def test_a_machine_and_a_libvirt_host_are_matched_although_their_arms_were_fitted_apart(measure):
    results = [
        measure("rack1", {"syscall": 0.5, "compute": 0.1}),
        measure("", {"syscall": 0.2, "compute": 0.1}, bench=make_host(), rounds=9),
    ]
    found = between(*results)
    assert [each["verdict"] for each in found["results"]] == ["differs", "same"]
    assert found["other_differences"] == ["virt", "vcpus", "threads", "memory", "kernel release"]
    [pair] = found["results"][0]["pairs"]
    assert (found["verdict"], pair["first"], pair["second"]) == ("differs", "0", "1")
    assert -21 < pair["low_pct"] < -20 < pair["high_pct"] < -19
    sentence = "The cost differs between the hosts on syscall."
    for kind in ("text", "md", "html"):
        assert sentence in " ".join(render(kind, results).split())
    suites = ElementTree.fromstring(render("junit", results))
    notes = suites.findall(".//property[@name='between_runs']")
    assert [sentence in each.get("value") for each in notes] == [True, True]
    assert between(*redact(results))["results"] == found["results"]


def test_each_further_host_widens_the_intervals_and_every_pair_is_judged(measure):
    results = [measure(f"rack{n}", {"syscall": x}, seed=n) for n, x in enumerate((0.1, 0.1, 0.3))]
    two, three = (between(*results[:count])["results"][0] for count in (2, 3))
    assert [pair["verdict"] for pair in three["pairs"]] == ["same", "differs", "differs"]
    own = results[0].rows[0].judgement.interval.high * 100
    assert own < two["runs"][0]["high_pct"] < three["runs"][0]["high_pct"]


def test_noise_or_too_few_rounds_leave_it_undecided(measure):
    steady = measure("rack1", {"syscall": 0.1})
    for options in ({"noise": 0.2}, {"rounds": 1}, {"rounds": 0}):
        found = between(steady, measure("rack2", {"syscall": 0.1}, **options))
        assert found["verdict"] == "undecided"
        assert "Whether the cost differs between the hosts is undecided" in found["finding"][1]


def test_a_full_link_on_one_host_is_not_taken_for_a_lower_cost(measure):
    clipped = measure("rack2", {}, BIND, alter=lambda trial: trial._replace(limited=Limit.LINK))
    found = between(measure("rack1", {"bind": -0.3}, BIND), clipped)
    assert found["verdict"] == "undecided" and "the link was full" in " ".join(found["finding"])


def test_arms_of_one_name_and_other_settings_are_not_blamed_on_the_hosts(measure):
    other = measure("rack2", {"syscall": 0.5}, PLAN.replace('"pti=on"', '"pti=on nopcid"'))
    finding = " ".join(between(measure("rack1", {"syscall": 0.1}), other)["finding"])
    assert "differs between the runs" in finding and "The runs differ in cmdline." in finding
    assert "hosts" not in finding


def test_a_server_that_one_host_judges_by_its_cpu_is_compared_by_that(measure):
    guests = measure("", {"bind": 0.1}, BIND, bench=make_host())
    points = [x.changed(definition=judged_by_server_cpu(x.definition)) for x in guests.spec.points]
    rebooted = measure("rack1", {"bind": 0.32}, BIND, points=tuple(points))
    [found] = between(guests, rebooted)["results"]
    assert (found["metric"], found["verdict"]) == ("server_cpu_per_op", "differs")
    assert found["pairs"][0]["change_pct"] == pytest.approx(20, abs=0.5)


def test_runs_with_nothing_in_common_get_no_verdict(measure):
    found = between(measure("rack1", {}), measure("rack2", {}, BIND))
    assert (found["verdict"], found["results"]) == (None, [])


def test_many_hosts_get_one_line_for_each_comparison(measure):
    results = [measure(f"rack{n}", {"syscall": 0.1 * n}, rounds=4, noise=0) for n in range(5)]
    table = render("text", results).partition("DOES THE COST DIFFER?")[2].partition("A ratio")[0]
    assert "rack4 against rack0" in table and table.count("differs") == 1
