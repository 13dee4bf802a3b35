import pytest

from tests.support.nights import NIGHTLY, add_night, add_nights_with_a_new_kernel
from twinbench import paths
from twinbench.store import stamps, summary_cache


def shifts(twinbench, *options):
    found = twinbench("history", "--json", *options).json["series"]
    return {each["arm"] or "level": each["shifts"] for each in found}


def test_a_shift_is_marked_with_what_else_changed_at_that_run(twinbench):
    first = add_nights_with_a_new_kernel()
    found = shifts(twinbench)
    [shift] = found["new"]
    assert (shift["run"], shift["worse"], shift["lasting"], found["level"]) == (
        first,
        True,
        True,
        [],
    )
    assert shift["low_pct"] < 20 < shift["high_pct"]
    assert shift["changed"] == [{"what": "kernel in new", "before": "6.18.1", "after": "6.18.2"}]
    assert "Also changed: kernel in new 6.18.1 -> 6.18.2." in " ".join(
        twinbench("history").out.split()
    )


def test_what_slows_both_arms_shows_in_the_controls_level(twinbench):
    for night in range(1, 9):
        add_night(night, level=0.15 * (night > 5), microcode=f"0x{1 + (night > 5)}")
    found = shifts(twinbench)
    assert ([x["what"] for x in found["level"][0]["changed"]], found["new"]) == (["microcode"], [])


def test_a_series_goes_on_when_the_plan_names_another_kernel_but_not_other_settings(twinbench):
    for night in range(1, 4):
        add_night(night, plan=NIGHTLY.replace("newest", f"6.{night}"))
    add_night(4, plan=NIGHTLY.replace('new.kernel = "newest"', 'new.cmdline = "nosmt"'))
    found = twinbench("history", "--json").json["series"]
    assert {each["arm"]: len(each["runs"]) for each in found} == {"new": 3, None: 4}


def test_hosts_are_never_mixed_and_tags_choose_runs(twinbench):
    for night in range(1, 9):
        add_night(night, host="ab"[night % 2], tags=("nightly",) * (night > 2))
    latest, other = (
        twinbench("history", "--json", *x).json for x in ((), ("--host", "b", "--tag", "nightly"))
    )
    assert (latest["host"], latest["runs"], latest["other_hosts"]) == ("a", 4, ["b"])
    assert (other["host"], other["runs"]) == ("b", 3)
    assert len(twinbench("runs", "--tag", "nightly", "--json").json["runs"]) == 6


def test_its_page_has_a_chart_for_each_series_and_can_be_written_again(twinbench, tmp_path):
    first = add_nights_with_a_new_kernel()
    for name in ("h.html", "h.json", "h.txt") * 2:
        assert twinbench("history", "-o", name).status == 0
    page = (tmp_path / "h.html").read_text()
    assert (page.count("<figure>"), page.count("<circle"), f"from run {first}" in page) == (
        2,
        18,
        True,
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("--tag", "nigthly"), "The nearest valid choice is 'nightly'"),
        (("--tag", "a b"), "is not a valid tag"),
        (("--host", "bensh"), "'bench'"),
        (("-w", "fork"), "No two of these runs measured 'fork'"),
        (("-o", "h.csv"), "HTML, JSON or text"),
    ],
)
def test_mistakes_are_named(twinbench, words, message):
    add_night(1)
    ended = twinbench("history", *words)
    assert (ended.status, message in ended.err) == (2, True)


def test_with_no_runs_it_says_what_to_do(twinbench):
    assert "No two runs have measured the same thing yet" in twinbench("history").out


def test_imported_runs_take_tags_and_have_a_history_of_their_own(twinbench, imported):
    for _ in range(2):
        imported("round,arm,workload,metric,value\n1,a,w,time,1\n1,b,w,time,2\n", "--tag", "ci,x")
    found = twinbench("history", "--tag", "ci", "--json").json
    assert (found["host"], found["series"][0]["runs"][1]["change_pct"]) == ("imported", 100)


def test_untouched_files_are_not_opened_again_but_damage_is_noticed(twinbench, monkeypatch):
    monkeypatch.setattr(stamps, "_SETTLED_NS", 0)
    first = add_nights_with_a_new_kernel()
    before = twinbench("history", "--json").json
    with monkeypatch.context() as patch:
        patch.setattr(summary_cache, "connect", lambda *_, **__: pytest.fail("it was opened"))
        patch.setattr("twinbench.store.reader.connect", lambda *_: pytest.fail("it was opened"))
        assert twinbench("history", "--json").json == before
    with (paths.home() / "runs" / f"{first}.db").open("r+b") as file:
        file.write(b"damaged")
    after = twinbench("history", "--json").json
    assert (after["runs"], after["unreadable"]) == (8, [first])
