from rich.cells import cell_len

from tests.support.runs import MadeUpRun
from twinbench.report.formats import render
from twinbench.report.text_table import fit_table
from twinbench.service.reports import read_results

LONG = """
arms.production-with-isolation-off.cmdline = "pti=off"
arms.production-with-isolation-on.cmdline = "pti=on"
workloads = [
    {name = "varnish", object_size = ["1k", "100k"], tls = false, connections = 8},
    {name = "syscall-rate", rate = [3000000], working_set = ["4KiB", "64MiB"]},
]
"""


def test_a_table_that_fits_is_not_wrapped():
    assert fit_table([["name", "time"], ["a b", "1 us"]], [1], 80) == [
        ["name  time"],
        ["a b   1 us"],
    ]


def test_a_long_name_is_wrapped_and_nothing_is_lost():
    name = "log-search search=dense corpus=small"
    header, row = fit_table([["name", "change"], [name, "+2.0%"]], [1], 36)
    assert row[0].endswith("+2.0%")
    assert " ".join(line.removesuffix("+2.0%").strip() for line in row) == name
    assert max(map(len, header + row)) <= 36


def test_one_long_word_is_broken_by_its_width_on_a_terminal():
    _, row = fit_table([["name", "n"], ["界" * 30, "1"]], [1], 24)
    assert "".join(row).count("界") == 30
    assert max(map(cell_len, row)) <= 24


def test_a_report_with_long_labels_keeps_to_80_columns(tmp_path):
    with MadeUpRun(tmp_path / "a1b2c3d4.db", LONG, effects={"varnish": -0.2}, noise=0.2) as run:
        run.add_rounds(5)
        run.end()
    text = render("text", read_results([run.path]))
    assert "working_set=64MiB" in text
    assert [line for line in text.splitlines() if cell_len(line) > 80] == []
