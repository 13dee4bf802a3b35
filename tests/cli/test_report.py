import pytest

from tests.support.plans import BIND
from tests.support.runs import MadeUpRun


@pytest.fixture
def made_up(tmp_path):
    def made_up(effect=-0.2, noise=0, name="a1b2c3d4"):
        path = tmp_path / f"home/runs/{name}.db"
        with MadeUpRun(path, BIND, effects={"bind": effect}, noise=noise) as run:
            run.add_rounds(6)
            run.end()
        return path

    return made_up


@pytest.mark.parametrize(
    ("name", "options", "start"),
    [
        ("r.html", [], "<!DOCTYPE html>"),
        ("R.HTM", [], "<!DOCTYPE html>"),
        ("r.md", [], "# "),
        ("r.xml", [], "<?xml"),
        ("r.json", [], "{"),
        ("r.log", [], "made-up"),
        ("r.html", ["--format", "md"], "# "),
    ],
)
def test_the_files_name_chooses_the_format_unless_one_is_given(
    twinbench, made_up, tmp_path, name, options, start
):
    ended = twinbench("report", made_up(), "-o", name, *options)
    assert (ended.status, ended.out) == (0, "")
    assert (tmp_path / name).read_text().startswith(start)


def test_a_report_never_replaces_another_runs_file(twinbench, made_up):
    other = made_up(name="other")
    assert twinbench("report", made_up(), "-o", other).status == 2
    assert twinbench("report", other, "--json").json["rounds"] == 6


@pytest.mark.parametrize("word", ["utilisation", "utilization"])
def test_a_fleet_takes_todays_and_the_target_utilisation(twinbench, made_up, word):
    options = ["--fleet", 40, f"--{word}", "60%", f"--target-{word}", "50"]
    capacity = twinbench("report", made_up(), *options, "--json").json["capacity"]
    assert (capacity["needs"][0]["hosts"], capacity["target_utilisation_pct"]) == (60, 50)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--fleet 0", "1 to 10,000,000 hosts"),
        ("--fleet many", "not a number of hosts"),
        ("--utilisation 60%", "--fleet 40"),
        ("--fleet 4 --utilisation 0%", "0% does not"),
        ("--fleet 4 --utilisation 120%", "120% does not"),
        ("--fleet 4 --utilisation 0.6", 'Write "60%"'),
        ("--fleet 4 --target-utilisation 60%", "today's"),
        ("-o no/such/r.html", "Cannot write"),
    ],
)
def test_bad_options_are_explained(twinbench, made_up, options, words):
    ended = twinbench("report", made_up(), *options.split())
    assert ended.status == 2 and words in ended.err


def test_the_gate_trips_exactly_where_the_nearer_bound_passes_the_limit(twinbench, made_up):
    run = made_up(noise=0.05)
    row = twinbench("report", run, "--json").json["results"][0]
    least, most = -row["high_pct"], -row["low_pct"]
    for limit, status, unsure in [(least - 0.01, 3, 0), (least + 0.01, 0, 1), (most + 0.01, 0, 0)]:
        ended = twinbench("report", run, "--fail-if-worse", f"{limit:.3f}%")
        assert (ended.status, ended.err.count("not ruled out for bind")) == (status, unsure)


def test_neither_more_throughput_nor_a_secondary_metric_trips_the_gate(twinbench, made_up):
    report = twinbench("report", made_up(0.5), "--fail-if-worse", "5%", "--json").json
    assert any(row["better"] == "lower" and row["low_pct"] > 5 for row in report["results"])


def test_a_tripped_gate_still_writes_the_report(twinbench, made_up, tmp_path):
    assert twinbench("report", made_up(), "-o", "r.xml", "--fail-if-worse", "5%").status == 3
    assert "the limit is 5%" in (tmp_path / "r.xml").read_text()
