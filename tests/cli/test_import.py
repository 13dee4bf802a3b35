"""Trials measured elsewhere, as their files reach `twinbench import`."""

import json
import math

import pytest

from twinbench import paths
from twinbench.report.formats import FORMATS

HEADER = "round,arm,workload,metric,value"
D = [0.112, 0.087, 0.101, 0.095, 0.120, 0.079]
ROWS = [
    f"{number},{arm},job,time,{value:.6f}"
    for number, d in enumerate(D, 1)
    for arm, value in (("old", 1000), ("new", 1000 * math.exp(d)))
]
PLAIN = "\n".join([HEADER, *ROWS, ""])


def figures(result):
    return [
        (*(round(row[key], 2) for key in ("change_pct", "low_pct", "high_pct")), row["verdict"])
        for row in result["results"]
    ]


def table(*rows, more=""):
    return "\n".join([HEADER + more, *rows])


def test_five_columns_are_enough_and_nothing_is_claimed_about_the_host(imported):
    result = imported(PLAIN, "--json").json
    assert figures(result) == [(10.42, 6.77, 14.19, "worse")]
    assert (result["state"], result["rounds"], result["imported"]) == ("finished", 6, "t.csv")
    assert [result[key] for key in ("emulated", "nested", "host", "scale", "seed")] == [None] * 5
    arms = [(arm["name"], arm["virt"], arm["kernel"], arm["verified"]) for arm in result["arms"]]
    assert arms == [("old", None, None, False), ("new", None, None, False)]


def test_an_import_is_listed_and_reported_and_cannot_be_resumed(imported, twinbench):
    shown = imported(PLAIN).out
    assert "IMPORTED" in shown
    assert not [word for word in ("Host", "None", "not booted", "in 0 s") if word in shown]
    for kind in FORMATS:
        report = twinbench("report", "last", "--format", kind)
        assert (report.status, "new" in report.out, "None" in report.out) == (0, True, False)
    assert "Trials from t.csv (imported)" in twinbench("runs").out
    for more in ([], ["--rounds", 2]):
        ended = twinbench("resume", "last", *more)
        assert (ended.status, "was imported" in ended.err) == (2, True)


@pytest.mark.parametrize(
    "content",
    [
        PLAIN.replace(",", ";").replace(".", ","),
        PLAIN.replace(",", "\t").encode("utf-16"),
        PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace("job", "j\u00f6b").encode("cp1252"),
        PLAIN.replace(HEADER, "Round, ARM ,Workload,Metric,Value"),
        "\n".join(",".join(reversed(row.split(","))) for row in [HEADER, *ROWS]),
        f'Trials of "May, week 2\n\nsep=,\n{PLAIN}'.replace("\n3,", "\n,,,,\n\n# rebooted\n3,"),
        table(*ROWS[:6], HEADER, *ROWS[6:]),
        PLAIN.replace(",", ";").replace(".", ",").replace("time;1", "time;1."),
        table(*(row.replace("time,1", 'time,"1,') + '"' for row in ROWS)),
        table(*(f"boot {row}" for row in ROWS)),
    ],
    ids=lambda _: "",
)
def test_csv_as_people_save_it_gives_the_same_result(imported, content):
    assert figures(imported(content, "--json").json) == [(10.42, 6.77, 14.19, "worse")]


def test_a_mark_that_could_mean_two_things_is_asked_about(imported):
    content = table("1,a,w,time,990", "1,b,w,time,1.089").replace(",", ";")
    ended = imported(content)
    assert ended.status == 2
    assert "line 3: the mark in '1.089'" in ended.err and "--decimal" in ended.err
    assert imported(content, "--decimal", "comma", "--json").json["results"][0]["arm_value"] == 1089


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "in no format that can be imported"),
        (b"\x00\xff\x80" * 50, "in no format that can be imported"),
        (b"PK\x03\x04", "Save the sheet as CSV"),
        (HEADER, "holds no trials"),
        ("round,arm,workload,value", "line 1: the header lacks metric"),
        (f"{HEADER},Value", "two columns 'value'"),
        (table("1,a,w,time,1,5"), "line 2: it has 6 cells"),
        (table("1,a,w,time,1", "1,b,w"), "line 3: '1,b,w' has too few cells"),
        (table("1,a,w,time,1", "1,,w,time,1"), "line 3: the arm is empty"),
        (table("1,a,w,time,12 ms"), "line 2: the value '12 ms' is not a number"),
        (table("1,a,w,time,1e999"), "too large"),
        (table("1,a,w,time,1.5", '1,b,w,time,"1,5"'), "one decimal mark"),
        (table("1,a,w,time,1"), "only one arm"),
        (table("1,a,w,time,1", "2,b,w,time,1"), "number each arm's from 1"),
        (table("1,a,w,time,1,ms", "1,b,w,time,1,s", more=",unit"), "line 3: unit is 's'"),
        (table("1,a,w,time,1,up", more=",better"), "Write lower or higher"),
        (table("1,a,w,time,1,maybe", more=",valid"), "Write true or false"),
        (table("1,a,w,time,1,big", more=",params"), "Write name=value"),
        (table("1,a,w,time,1,yes", "1,b,w,u,1,yes", more=",primary"), "Mark one"),
        (table("1,a,w,time,1,{}", more=",twinbench"), "is damaged"),
        (table(*(f"1,arm{n},w,time,1" for n in range(65))), "at most 64 arms"),
        (table(*(f"1,a,w{n},time,1" for n in range(1001))), "at most 1,000 points"),
        ('{"results": [{"command": "a"}]}', "results[1].times"),
        ('{"results": [', "line 1: the JSON is broken"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_bad_file_is_refused_with_its_place_and_leaves_no_run(imported, content, said):
    ended = imported(content)
    assert (ended.status, ended.out) == (2, "")
    assert said in ended.err
    assert not list(paths.home().glob("runs/*"))


def test_one_boot_per_arm_is_undecided_however_many_trials_it_has(imported):
    content = table(*["1,a,w,time,100", "1,b,w,time,200"] * 500)
    result = imported(content, "--json", "--control", "a", "--fail-if-worse", "5%").json
    [row] = result["results"]
    assert (row["change_pct"], row["low_pct"], row["verdict"]) == (100, None, "undecided")
    assert "single boot per arm" in row["withheld"]
    assert "single boot per arm" in " ".join(imported(content).out.split())


def test_the_control_the_margin_and_the_gate_can_be_chosen(imported):
    assert figures(imported(PLAIN, "--control", "new", "--json").json)[0][::3] == (-9.43, "better")
    assert figures(imported(PLAIN, "--margin", "15%", "--json").json)[0][3] == "same"
    gated = (imported(PLAIN, "--control", "old", "--fail-if-worse", x) for x in ("6%", "7%"))
    assert [each.status for each in gated] == [3, 0]
    assert "nearest valid choice is 'new'" in imported(PLAIN, "--control", "neu").err
    assert imported(PLAIN, "--margin", "0%").status == 2


def test_only_the_chosen_comparisons_share_the_error_rate(imported):
    content = table(*(row.replace("old", "x:1") for row in ROWS[::2]), *ROWS)
    wide = imported(content, "--json").json
    assert [(row["control"], row["arm"]) for row in wide["results"]][1] == ("x:1", "new")
    assert figures(wide)[1][1] < 6.77
    for pair in ("old:new", "x:1:new"):
        assert figures(imported(content, "--compare", pair, "--json").json)[0][1] == 6.77
    assert "CONTROL:ARM" in imported(content, "--compare", "old").err


@pytest.mark.parametrize("failed", ["0,", "-4,", "NaN,", ",", "1,false"])
def test_a_failed_trial_is_not_speed(imported, failed):
    rows = [f"{n},{arm}" for n in range(6) for arm in ["a,w,time,100,", "b,w,time,80,"] * 3]
    rows += [f"{n},{arm}" for n in range(6) for arm in ("a,w,time,9,", f"b,w,time,{failed}")]
    result = imported(table(*rows, more=",valid"), "--json").json
    assert figures(result)[0][::3] == (-20, "undecided")
    assert any("6 invalid trials" in warning for warning in result["warnings"])


def test_params_make_points_in_any_order_and_metrics_may_have_any_name(imported):
    params = {"old": "size=1k n=2", "new": '"{""n"": 2, ""size"": ""1k""}"'}
    rows = [f"{row},{params[row.split(',')[1]]}".replace("time", "p99 (ms)") for row in ROWS]
    [row] = imported(table(*rows, more=",params"), "--better", "lower", "--json").json["results"]
    assert (row["params"], row["metric"], row["rounds"]) == ({"size": "1k", "n": 2}, "p99 (ms)", 6)


def test_what_could_mislead_is_warned_of(imported):
    rows = [f"{row},h1" for row in ROWS[:-1]]
    warnings = " ".join(imported(table(*rows, more=",host")).out.split())
    for said in (
        "not read: 'host'",
        "lack one of two arms",
    ):
        assert said in warnings


def hyperfine(path, *results):
    """Each result is a command, its times and any other keys."""
    listed = [
        {"command": command, "times": times, "user": 0.5, "exit_codes": [0] * len(times)} | more
        for command, times, more in results
    ]
    path.write_text(json.dumps({"results": listed}))
    return path.name


def test_one_file_of_hyperfine_is_one_boot_whatever_its_numbers_of_runs(twinbench, tmp_path):
    file = hyperfine(tmp_path / "h.json", ("fast", [1.0] * 30, {}), ("slow", [3.0] * 10, {}))
    time, cpu = twinbench("import", file, "--json").json["results"]
    assert (time["control"], time["change_pct"], time["verdict"]) == ("fast", 200, "undecided")
    assert "single boot per arm" in time["withheld"]
    assert (cpu["metric"], cpu["arm_value"], cpu["primary"]) == ("user_cpu", 0.5, False)
    assert "holds the same as" in twinbench("import", file, file).err


def test_hyperfines_failed_runs_are_invalid(twinbench, tmp_path):
    failing = ("b", [0.1] * 3, {"exit_codes": [1, None, 1]})
    ended = twinbench("import", hyperfine(tmp_path / "h.json", ("a", [1] * 3, {}), failing))
    assert ended.status == 1
    assert "3 invalid trials; the first: exit status 1" in " ".join(ended.out.split())


def test_a_file_of_hyperfine_for_each_boot_gives_an_interval(twinbench, tmp_path):
    names = [
        hyperfine(tmp_path / f"{arm}-{number}.json", ("make", [seconds] * 3, {}))
        for number, d in enumerate(D, 1)
        for arm, seconds in (("off", number), ("on", number * math.exp(d)))
    ]
    assert "--by-file" in twinbench("import", *names).err
    result = twinbench("import", "--by-file", *sorted(names), "--json").json
    assert figures(result)[0] == (10.23, 4.79, 15.95, "worse")
    assert (result["results"][0]["workload"], result["results"][0]["arm"]) == ("make", "on")


def test_hyperfines_parameters_make_a_sweep(twinbench, tmp_path):
    results = [
        (f"{tool} -1 -j{n}", [n, n], {"parameters": {"n": str(n)}})
        for n in (1, 2)
        for tool in ("xz", "zstd")
    ]
    rows = twinbench("import", hyperfine(tmp_path / "h.json", *results), "--json").json["results"]
    assert [(row["control"], row["arm"], row["params"]) for row in rows if row["primary"]] == [
        ("xz -1 -j{n}", "zstd -1 -j{n}", {"n": n}) for n in "12"
    ]
