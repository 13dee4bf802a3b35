"""Trial CSVs with the slips and the additions of those who keep them by hand."""

import gzip
import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

HEADER = "round,arm,workload,metric,value"
ROWS = [
    f"{number},{arm},job,time,{base + number * step}"
    for number in range(1, 7)
    for arm, base, step in (("old", 1000, 1), ("new", 1200, 2))
]
WORSE = [("job", {}, "old", "new", 20, "worse", 6)]


def table(*rows, more=""):
    return "\n".join([HEADER + more, *rows, ""])


def judged(ended):
    keys = ("workload", "params", "control", "arm")
    return [
        (*map(row.get, keys), round(row["change_pct"]), row["verdict"], row["rounds"])
        for row in ended.json["results"]
    ]


def refused(ended):
    assert (ended.status, ended.out) == (2, "")
    return ended.err


def noted(**notes):
    """The rows, with a note on those that are named like at3."""
    return table(*(f"{x},{notes.get(f'at{n}', '')}" for n, x in enumerate(ROWS)), more=",notes")


@pytest.mark.parametrize(
    ("content", "line"),
    [
        (noted(at3='"warm cache'), 5),
        (noted(at3='"warm', at6='"cold'), 5),
        (noted(at3='"warm', at4='3.5" disk'), 5),
        (noted(at11='"last'), 13),
    ],
)
def test_an_unclosed_quote_swallows_no_rows(imported, content, line):
    assert f"line {line}: a quote is not closed" in refused(imported(content))


@pytest.mark.parametrize(
    "content",
    [
        noted(at3='"warm,\nthen cold, twice, or so, I think, yes"', at5='3.5" disk', at6='"a" '),
        table('# we tried,"everything', *ROWS, "# a, b, c, d, e"),
        table(*ROWS, "#7,old,job,time,1", "# 7,new,job,time,9"),
        table(*(f"#{row}" for row in ROWS), "# rebooted", "##7,old,job,time,1"),
        table(*(f"{row},# fine" for row in ROWS)),
        table(*(f"{row}," for row in ROWS)),
        table(*(f"{row},{x}" for row in ROWS for x in ("NA", "none", "-", "0")), more=",problem"),
        table(*ROWS[:2], ROWS[2].upper(), ROWS[3].title(), *ROWS[4:]),
        table(*(row.replace("new,job,time", "new,job,Time") for row in ROWS)),
        table(*(f"Boot {row}" if "old" in row else f"boot {row}" for row in ROWS)),
        table(*(f"{row},{'MS' if 'old' in row else 'ms'}" for row in ROWS), more=",unit"),
        gzip.compress(table(*ROWS).encode()),
    ],
    ids=lambda _: "",
)
def test_remarks_and_letter_case_change_nothing(imported, content):
    assert judged(imported(content, "--json")) == WORSE


def test_a_name_may_have_a_line_break_in_it(imported):
    rows = (f"{row},s,4".replace("job", '"web\nshop"') for row in ROWS)
    assert judged(imported(table(*rows, more=",unit,cores"), "--json"))[0][::4] == ("web shop", 20)


def test_rounds_named_with_a_hash_keep_their_failed_trials(imported):
    rows = [f"#{row}" for row in ROWS] * 2 + ["#1,old,job,time,1001", "#1,new,job,time,"]
    assert "1 invalid trial" in " ".join(imported(table(*rows), "--json").json["warnings"])
    assert "'oops' is not a number" in refused(imported(table(*rows, "#2,new,job,time,oops")))


def test_a_hash_that_could_mean_two_things_is_asked_about(imported):
    mostly = table(*(f"#{row}" for row in ROWS[:10]), *ROWS[10:])
    named = "arm,round,workload,metric,value\na,1,w,time,1\nb,1,w,time,1\n#3,1,w,time,1"
    assert "line 2: the # could begin a remark" in refused(imported(mostly))
    assert "line 4: the # could begin a remark" in refused(imported(named))


@pytest.mark.parametrize(
    ("more", "first", "second"),
    [
        (",notes", "951", "1,201"),
        (",notes", "951,", "1,201,"),
        (",notes", "1,001", "1,201"),
        (",unit", "9,5", "12,25"),
        (",host", "951", "1,201"),
        (",host", "1,001,", "1,201,"),
        (",host,rack", "951,a", "1,201,a"),
    ],
)
def test_a_number_split_at_its_comma_is_not_read_as_its_start(imported, more, first, second):
    content = table(f"1,a,w,time,{first}", f"1,b,w,time,{second}", more=more)
    assert "may be one number" in refused(imported(content))


def test_a_problem_makes_its_trial_invalid_unless_valid_says_otherwise(imported):
    rows = [f"{row},," for row in ROWS] * 3
    rows += ["1,old,job,time,1000,warm,true", "1,new,job,time,1,segfault,"]
    ended = imported(table(*rows, more=",problem,valid"), "--json")
    assert judged(ended)[0][4] == 20
    invalid = [each for each in ended.json["warnings"] if "invalid" in each]
    assert invalid == ["job in arm new had 1 invalid trial; the first: segfault"]


def test_case_is_kept_where_it_means_something(imported):
    listing = table(*(row.replace("old", "ls -l").replace("new", "ls -L") for row in ROWS))
    assert judged(imported(listing, "--json"))[0][2:5] == ("ls -l", "ls -L", 20)
    bits = table("1,a,w,rate,8,Mb/s", "1,b,w,rate,1,MB/s", more=",unit")
    assert "unit is 'MB/s'" in refused(imported(bits, "--better", "higher"))


def with_column(name, cell, cost=lambda arm, trial: 1):
    noise = random.Random(1)
    rows = [
        f"{number},{arm},job,time,{cost(arm, trial) * noise.gauss(100, 0.3):.2f},"
        f"{cell(number, arm, trial)}"
        for number in range(1, 7)
        for trial in range(4)
        for arm in ("old", "new")
    ]
    return table(*rows, more=f",{name}")


def last_is_worse(arm, trial):
    return 2 if (arm, trial) == ("new", 3) else 1


def test_a_setting_in_a_column_of_its_own_becomes_a_parameter(imported):
    content = with_column("Threads", lambda _, __, trial: 4**trial, last_is_worse)
    rows = judged(imported(content, "--json"))
    assert [(row[1]["threads"], row[4]) for row in rows] == [(1, 0), (4, 0), (16, 0), (64, 100)]
    assert [row[4] for row in judged(imported(content, "--json", "--ignore", "threads"))] == [25]
    assert "choice is 'threads'" in refused(imported(content, "--ignore", "thread"))


@pytest.mark.parametrize(
    "cell",
    [
        lambda number, arm, trial: trial + 1,
        lambda number, arm, trial: "big" if last_is_worse(arm, trial) > 1 else "small",
    ],
)
def test_a_column_that_moves_the_values_and_may_be_a_setting_is_asked_about(imported, cell):
    content = with_column("n", cell, last_is_worse)
    assert "give --param 'n'" in refused(imported(content))
    results = json.loads(imported(content, "--json", "--param", "n").out)["results"]
    assert {str(row["params"]["n"]) for row in results} == {
        str(cell(1, "new", x)) for x in range(4)
    }


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("when", lambda number, arm, trial: f"2026-05-0{number} 10:0{trial}:00"),
        ("epoch", lambda number, arm, trial: 1_780_000_000 + 600 * number + 60 * (trial // 2)),
        ("Versuch", lambda number, arm, trial: trial + 1),
        ("label", lambda number, arm, trial: f"t{trial}"),
        ("seed", lambda number, arm, trial: 17 * trial + 5),
        ("kernel", lambda number, arm, trial: arm.upper()),
        ("host", lambda number, arm, trial: f"h{number % 2}"),
        ("celsius", lambda *key: random.Random(str(key)).randrange(50, 53)),
    ],
)
def test_a_column_that_merely_differs_divides_nothing(imported, name, cell):
    ended = imported(with_column(name, cell), "--json")
    assert judged(ended) == [("job", {}, "old", "new", 0, "same", 6)]


def test_a_slow_first_trial_does_not_make_its_number_a_setting(imported):
    content = with_column("Trial no.", lambda _, __, trial: trial, lambda _, trial: 1 + (not trial))
    assert len(judged(imported(content, "--json"))) == 1


@pytest.fixture
def together(twinbench, tmp_path):
    def together(files, *options):
        for name, content in files.items():
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_text(content)
        return twinbench("import", *files, "--json", *options)

    return together


OLD, NEW = table(*ROWS[::2]), table(*ROWS[1::2])


def without_arm(content):
    return content.replace("arm,", "").replace("old,", "").replace("new,", "")


@pytest.mark.parametrize(
    ("files", "options"),
    [
        ({"a.csv": OLD, "b.csv": NEW.replace(",", ";")}, []),
        ({"may.csv": table(*ROWS[:6]), "june.csv": table(*ROWS[6:])}, []),
        ({"old.csv": without_arm(OLD), "new.csv": without_arm(NEW)}, []),
        ({"old/t.csv": OLD, "new/t.csv": NEW.replace("new", "old")}, ["--by-file"]),
        (
            {f"{row.split(',')[1]}-{row[0]}.csv": table(f"1{row[1:]}") for row in ROWS},
            ["--by-file"],
        ),
    ],
)
def test_each_machine_or_day_may_have_its_own_file(together, files, options):
    assert judged(together(files, *options)) == WORSE


def test_rounds_of_two_files_are_not_taken_for_one_boot(together):
    ended = together({"a.csv": table(*ROWS), "b.csv": table(*ROWS).replace(",1", ",2")})
    assert "b.csv: line 2: round '1' of arm 'old' is in a.csv too" in refused(ended)


def test_the_decimal_mark_is_settled_over_all_files(together):
    files = {"a.csv": table("1,a,w,time,990"), "b.csv": table("1,b,w,time,1.089")}
    ended = together({name: content.replace(",", "\t") for name, content in files.items()})
    assert "b.csv: line 2: the mark in '1.089'" in refused(ended)


def test_a_large_file_from_a_pipe_keeps_every_row_and_letter(tmp_path, monkeypatch):
    monkeypatch.setenv("TWINBENCH_HOME", str(tmp_path))
    rows = [f"{row},{'x' * 9_000}".replace("job", "j\u00f6b") for row in ROWS] * 60
    content = table(*rows, more=",notes").replace("\n", "\r\n").encode("cp1252")
    command = [sys.executable, "-m", "twinbench"]
    subprocess.run([*command, "import", "-"], input=content, check=True, capture_output=True)
    exported = subprocess.check_output([*command, "report", "last", "--format", "csv"])
    assert exported.decode().count(",j\u00f6b,") == len(rows)


def test_a_column_named_units_is_the_unit(imported):
    rows = [f"{row},{'ms' if 'old' in row else 's'}" for row in ROWS]
    ended = imported(table(*rows, more=",units"))
    assert ended.status == 2 and "'ms'" in ended.err


def test_a_column_that_marks_failures_is_not_passed_over(imported):
    content = table(*(f"{row},{'refused' * ('new' in row)}" for row in ROWS), more=",error")
    assert "seems to mark trials that failed" in imported(content).err
    assert judged(imported(content, "--ignore", "error", "--json")) == WORSE
    error_bars = table(*(f"{row},0.{at}" for at, row in enumerate(ROWS)), more=",error")
    assert judged(imported(error_bars, "--json")) == WORSE


def test_a_setting_may_have_the_name_of_a_counter(imported):
    rows = [f"{row},{index}" for row in ROWS for index in ("btree", "hash")]
    found = judged(imported(table(*rows, more=",index"), "--json"))
    assert [each[1] for each in found] == [{"index": "btree"}, {"index": "hash"}]


def test_a_last_cell_that_only_one_workload_has_is_no_part_of_its_value(imported):
    rows = [each for row in ROWS for each in (f"{row},4", row.replace("job", "other"))]
    assert [each[4] for each in judged(imported(table(*rows, more=",threads"), "--json"))] == [
        20,
        20,
    ]
