import json

import pytest

from tests.support.footprints import write_footprint
from twinbench.plan.schema import Mistake
from twinbench.workloads.footprint import MOST_PHASES, read_footprint


@pytest.fixture
def phases(tmp_path):
    def phases(**series):
        write_footprint(tmp_path / "web.json", **series)
        return json.loads(read_footprint("web.json", tmp_path).for_guest())["phases"]

    return phases


def test_a_long_footprint_keeps_its_totals_and_its_order_in_a_few_phases(phases):
    faults = [phase["page_faults"] for phase in phases(samples=100, page_faults=[1] * 99 + [901])]
    assert (len(faults), sum(faults), faults[0], faults[-1]) == (MOST_PHASES, 1000, 8, 909)


def test_the_cost_of_counting_calls_is_taken_off_the_cpu_time(phases):
    [phase] = phases(samples=1, system_calls=1e6, counting_cost=2e-7)
    assert [phase[name] for name in ("cpu", "user_cpu", "system_cpu")] == pytest.approx(
        [0.7, 0.6, 0.1]
    )


def test_reads_and_writes_stand_in_for_calls_that_were_not_counted(phases):
    assert phases(system_calls=None, io_calls=70)[0]["system_calls"] == 70


def test_a_process_that_has_ended_keeps_its_last_working_set(phases):
    assert [phase["working_set"] for phase in phases(working_set=[5, 9, 0])] == [5, 9, 9]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_footprint_saved_on_windows_reads_the_same(tmp_path, encoding):
    file = write_footprint(tmp_path / "web.json")
    before = read_footprint("web.json", tmp_path)
    file.write_text(file.read_text(), encoding)
    assert read_footprint("web.json", tmp_path) == before


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("}}", "", "cut short"),
        ('"footprint"', '"result"', "not a footprint"),
        ('"format": 1', '"format": 2', "newer format 2"),
        ("[0.6,", "[-1,", "damaged at series.user_cpu[1]"),
        ("[0.6,", "[NaN,", "damaged at series.user_cpu[1]"),
        ("[0.6,", "[", "do not match its seconds"),
        ("_cpu", "_other", "no CPU time"),
    ],
)
def test_a_file_that_cannot_be_played_is_refused_with_the_cause(tmp_path, old, new, told):
    file = write_footprint(tmp_path / "web.json")
    file.write_text(file.read_text().replace(old, new))
    with pytest.raises(Mistake) as caught:
        read_footprint("web.json", tmp_path)
    assert told in str(caught.value)
    assert caught.value.hint


@pytest.mark.parametrize("around", ["```json\n{}\n```\n", "$ python3 record.py --json\n{}\n$ "])
def test_a_footprint_copied_from_a_terminal_or_a_chat_reads_the_same(tmp_path, around):
    file = write_footprint(tmp_path / "web.json")
    before = read_footprint("web.json", tmp_path)
    file.write_text(around.format(file.read_text()))
    assert read_footprint("web.json", tmp_path) == before


@pytest.mark.parametrize(
    ("times", "ending", "told"),
    [(0, "", "is empty"), (2, "", "more than one"), (0, '{\n"a": 1,}', "line 2, column")],
)
def test_a_failed_or_repeated_save_is_named(tmp_path, times, ending, told):
    file = write_footprint(tmp_path / "web.json")
    file.write_text(file.read_text() * times + ending)
    with pytest.raises(Mistake, match=told):
        read_footprint("web.json", tmp_path)
