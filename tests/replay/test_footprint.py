import json
from pathlib import Path

import pytest

from tests.support.footprints import write_footprint
from twinbench.plan.schema import Mistake
from twinbench.workloads.footprint import MOST_PHASES, read_footprint

FORMATS = Path(__file__).with_name("formats")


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


def test_a_footprint_of_format_1_opens_whole_and_says_what_it_lacks():
    footprint = read_footprint("1.json", FORMATS)
    assert footprint.series == json.loads((FORMATS / "1.json").read_text())["series"]
    [caution] = footprint.cautions()
    assert "which kinds of system call" in caution and "Record again" in caution
    kinds = json.loads(footprint.for_guest())["kinds"]
    sizes = {name: kind["returned"] / kind["calls"] for name, kind in kinds.items()}
    recorded = {"udp_receive": 300, "udp_send": 300, "file_read": 2000, "file_write": 2000}
    assert sizes == pytest.approx(recorded, rel=0.01)


def test_without_kinds_what_went_to_the_disk_is_taken_for_writes_and_not_reads(tmp_path):
    write_footprint(
        tmp_path / "web.json", 1, kinds=None, io_calls=9, io_bytes=900, disk_written=700
    )
    kinds = json.loads(read_footprint("web.json", tmp_path).for_guest())["kinds"]
    assert (kinds["file_read"]["returned"], kinds["file_write"]["returned"]) == (100, 800)


def test_kinds_of_call_stand_in_for_a_network_that_was_not_counted(tmp_path):
    uncounted = dict.fromkeys(("network_received", "network_sent", "network_packets"))
    write_footprint(tmp_path / "web.json", kinds={"tcp_send": (10, 900)}, **uncounted)
    footprint = read_footprint("web.json", tmp_path)
    assert footprint.uses_network and footprint.cautions() == []


@pytest.mark.parametrize(
    ("single", "sent", "size"), [(0, 52_800, 500), (10, None, 90), (0, None, 256)]
)
def test_a_batchs_datagrams_get_the_best_size_that_is_known(tmp_path, single, sent, size):
    kinds = {"udp_send_batch": (10, 100), "udp_send": (single, single * 90)}
    write_footprint(tmp_path / "web.json", kinds=kinds, network_sent=sent)
    footprint = read_footprint("web.json", tmp_path)
    assert json.loads(footprint.for_guest())["datagram_sizes"]["send"] == size
    assert any("--all-network" in each for each in footprint.cautions()) == (size == 256)


@pytest.mark.parametrize(("processes", "system_cpu"), [(1000, 0.72), (1, 0.3)])
def test_short_lived_processes_get_their_kernel_time_from_the_recorders_timer(
    tmp_path, processes, system_cpu
):
    file = write_footprint(tmp_path / "web.json", samples=1, started={"processes": processes})
    document = json.loads(file.read_text())
    document["calls"]["ticks"] = {"user": 50, "kernel": 200}
    file.write_text(json.dumps(document))
    [phase] = json.loads(read_footprint("web.json", tmp_path).for_guest())["phases"]
    assert (phase["cpu"], phase["system_cpu"]) == pytest.approx((0.9, system_cpu))


def test_kinds_from_few_samples_are_called_rough(tmp_path):
    file = write_footprint(tmp_path / "web.json")
    file.write_text(file.read_text().replace('"samples": 3000', '"samples": 30'))
    [caution] = read_footprint("web.json", tmp_path).cautions()
    assert "only 30 samples" in caution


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
        ('"format": 2', '"format": 3', "newer format 3"),
        ('"kinds": {}', '"kinds": {"open": {"calls": -1}}', "damaged at calls.kinds.open.calls"),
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
