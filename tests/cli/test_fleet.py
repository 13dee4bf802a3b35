import re

import pytest

from tests.support.plans import pair_with
from tests.support.runs import MadeUpRun, make_host

SERVERS = pair_with(
    'name = "varnish", object_size = ["100k", "1k"]',
    'name = "postgres", mode = "read-only"',
    'name = "syscall"',
)
MIX = "varnish object_size=1k=40@$9k, postgres=12@$15k"
LOSSES = {"varnish": -0.19, "postgres": -0.1}


@pytest.fixture
def report(twinbench, tmp_path):
    def report(*options, plan=SERVERS, effects=LOSSES, name="a1b2c3d4", **more):
        path = tmp_path / f"home/runs/{name}.db"
        if not path.exists():
            with MadeUpRun(path, plan, effects=effects, **{"noise": 0} | more) as run:
                run.add_rounds(6)
                run.end()
        return twinbench("report", path, *options)

    return report


def prose(text):
    return " ".join(text.split())


def test_each_part_is_rounded_up_and_the_total_is_their_sum(report):
    capacity = report("--fleet", MIX, "--json").json["capacity"]
    [total] = capacity["totals"]
    parts = [(x["label"], x["hosts"], x["add_hosts"], x["add_cost"]) for x in total["parts"]]
    assert parts == [
        ("varnish object_size=1k", 50, 10, 90_000),
        ("postgres mode=read-only", 14, 2, 30_000),
    ]
    assert (total["hosts"], total["add_hosts"], total["add_cost"]) == (64, 12, 120_000)
    assert (capacity["fleet"], capacity["currency"]) == (52, "$")
    assert [need["hosts"] for need in capacity["needs"]] == [None, 50, 14]
    assumed = " ".join(capacity["assumptions"])
    assert "do not add up" not in assumed and "no hosts for varnish object_size=100k" in assumed


def test_the_totals_bounds_are_the_sums_of_the_parts_bounds(report):
    [total] = report("--fleet", MIX, "--json", noise=0.1).json["capacity"]["totals"]
    for key in ("add_hosts", "add_cost"):
        assert total[f"low_{key}"] < total[key] < total[f"high_{key}"]
        for bound in (f"low_{key}", f"high_{key}"):
            assert total[bound] == sum(part[bound] for part in total["parts"])


@pytest.mark.parametrize("kind", ["text", "md", "html", "json", "junit"])
def test_the_total_is_in_the_finding_of_every_format(report, kind):
    options = [word for part in MIX.split(",") for word in ("--fleet", part)]
    text = prose(report(*options, "--format", kind).out).replace("\\$", "$")
    assert "the fleet of 52 needs 12 more hosts, which costs $120,000." in text


def test_one_kind_of_host_gets_a_cost_for_each_point_and_no_total(report):
    found = report("--fleet", "40@9k EUR", "--json").json
    assert [need["add_cost"] for need in found["capacity"]["needs"]] == [90_000, 90_000, 45_000]
    assert found["capacity"]["totals"] == []
    assert "At 9,000 EUR a host, that costs 90,000 EUR." in found["finding"]


def test_a_part_without_a_figure_leaves_no_total(report):
    found = report("--fleet", "postgres=12@5,syscall=3@5", "--json").json
    [total] = found["capacity"]["totals"]
    assert total["missing"] == ["syscall"] and total["parts"][0]["add_hosts"] == 2
    assert total["add_hosts"] is total["high_add_cost"] is total["if_none_freed"] is None
    assert "The fleet has no total. No figure for syscall: a micro" in " ".join(found["finding"])


def test_an_emulated_run_gets_no_total(report):
    found = report("--fleet", MIX, "--json", bench=make_host(why_emulated="No KVM.")).json
    assert found["capacity"]["totals"] == [] and "fleet of" not in " ".join(found["finding"])


def test_hosts_that_one_part_frees_do_not_hide_what_another_needs(report):
    text = prose(report("--fleet", MIX, effects={"varnish": 0.3, "postgres": -0.1}).out)
    assert "needs 7 fewer hosts, which saves $51,000." in text
    assert "cannot be used or given up, it needs 2 more hosts, which costs $30,000." in text


def test_an_undecided_part_does_not_hide_what_another_surely_needs(report):
    options = ["--fleet", "varnish 1k=400, postgres=12", "--json"]
    found = report(*options, effects={"postgres": -0.3}, noise=0.04).json
    [total] = found["capacity"]["totals"]
    gross, postgres = total["if_none_freed"], total["parts"][1]
    assert total["low_add_hosts"] < 0 < postgres["low_add_hosts"] == gross["low_add_hosts"]
    assert re.search(r"needs \d+ fewer to \d+ more hosts.* given up", " ".join(found["finding"]))


def test_a_total_that_could_be_no_change_is_a_range_also_at_another_utilisation(report):
    options = ["--fleet", MIX, "--utilisation", "80%", "--target-utilisation", "40%", "--json"]
    found = report(*options, effects={}, noise=0.05).json
    [total] = found["capacity"]["totals"]
    assert 0 < total["low_add_hosts"] <= 52 <= total["high_add_hosts"] and not total["decided"]
    span = f"of 40%, the fleet of 52 needs {total['low_add_hosts']} to {total['high_add_hosts']}"
    assert span in " ".join(found["finding"])


@pytest.mark.parametrize(("arms", "said"), [(2, 2), (5, 1)])
def test_each_comparison_has_its_own_total(report, arms, said):
    plan = "".join(f"arms.a{n}.env.N = '{n}'\n" for n in range(arms + 1)) + "workloads = ['bind']"
    options = {"plan": plan, "effects": lambda _, arm: 1 / (1 + int(arm.name[1]) / 4.1) - 1}
    found = report("--fleet", "bind=4", "--json", **options).json
    assert [total["add_hosts"] for total in found["capacity"]["totals"]] == [*range(1, arms + 1)]
    finding = " ".join(found["finding"])
    assert f"'a{arms}' in place of 'a0', the fleet of 4 needs {arms} more hosts" in finding
    assert finding.count("the fleet of 4") == said


@pytest.mark.parametrize(
    "name",
    ["Varnish object_size = 1k", "varnish 1k", "object_size=1KiB", "varnish tls=no object_size=1k"],
)
def test_as_much_of_a_label_as_picks_one_point_names_it(report, name):
    [total] = report("--fleet", f"{name}=4", "--json").json["capacity"]["totals"]
    assert total["parts"][0]["label"] == "varnish object_size=1k"


@pytest.mark.parametrize(
    ("fleet", "words"),
    [
        ("varnish=4", "2 points: 'varnish object_size=100k' and 'varnish object_size=1k'"),
        ("postgress=4", "nearest valid choice is 'postgres'"),
        ("varnish object_size=big=4", "What was measured: 'varnish object_size=100k' and"),
        ("varnish object_size=1k", "'object_size' is a parameter"),
        ("syscall=4 postgres=3", "Put a comma between"),
        ("postgres=4,mode=read-only=3", "'postgres mode=read-only' is named twice"),
    ],
)
def test_a_name_that_picks_no_single_point_is_explained(report, fleet, words):
    ended = report("--fleet", fleet)
    assert (ended.status, ended.out) == (2, "") and words in prose(ended.err)


def test_of_several_runs_one_that_lacks_a_part_gets_no_total(report):
    report(plan=pair_with('name = "postgres"'), name="b1b2c3d4")
    runs = report("b1b2c3d4", "--fleet", MIX, "--json").json["runs"]
    ours, other = (run["capacity"]["totals"][0] for run in runs)
    assert (ours["add_hosts"], other["add_hosts"]) == (12, None)
    assert other["parts"][0]["reason"] == "it is not in this run"


def test_a_redacted_report_keeps_the_total_and_no_name_as_it_was_typed(report):
    job = "name = 'acme-billing', run = 'true'"
    plan = f"arms.a.env.FOR = 'acme-billing'\narms.b.env.FOR = 'other-one'\nworkloads = [{{{job}}}]"
    report(name="b1b2c3d4")
    options = ["b1b2c3d4", "--fleet", "acme-billing=40", "--redact", "--json"]
    ended = report(*options, plan=plan, effects={"acme-billing": 0.24})
    assert ended.json["runs"][0]["capacity"]["totals"][0]["add_hosts"] == 10
    assert "acme" not in ended.out
