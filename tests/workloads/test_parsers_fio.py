import pytest

from tests.support.tool_outputs import GOOD, direction, fio_report, job, values
from twinbench.workloads.parsers.fio import parse

READER = job(read=direction(1000))
MIXED = job(read=direction(3000, 100), write=direction(1000, 500))


def test_directions_add_up_and_the_slower_one_bounds_the_percentiles():
    parsed = parse(fio_report(MIXED))
    assert parsed.problem is None
    assert values(parsed) == {
        "throughput": 4000,
        "bandwidth": 16.384,
        "operations": 4000,
        "latency": 200,
        "p50": 450,
        "p99": 1500,
    }


def test_text_around_the_json_is_passed_over():
    assert parse(f"note: {{depth}} is capped\n{GOOD['fio']}\nwrong=0\n") == parse(GOOD["fio"])


@pytest.mark.parametrize(
    ("text", "iops"),
    [
        (fio_report(READER, READER), 2000),
        (fio_report(READER, job(groupid=1, write=direction(5000, seconds=3))), 4000),
        (fio_report(READER, READER | {"groupid": 1, "job options": {"new_group": ""}}), 2000),
        (fio_report(MIXED | {"mixed": direction(4000)}), 4000),
        (fio_report(MIXED, **{"global options": {"rw": "randwrite"}}), 1000),
        (fio_report(READER, READER | {"jobname": "All clients"}), 1000),
        (fio_report(READER) + fio_report(MIXED), 4000),
    ],
    ids=["together", "in turn", "new group", "unified", "verified", "clients", "status interval"],
)
def test_only_what_ran_together_is_added_and_only_once(text, iops):
    assert values(parse(text))["throughput"] == iops


def test_fio_2_counts_in_microseconds_and_kibibytes():
    old = {"iops": 500, "bw": 2000, "runtime": 2000, "clat": {"mean": 80.0}}
    found = values(parse(fio_report(job(read=old))))
    assert found == {"throughput": 500, "bandwidth": 2.048, "operations": 1000, "latency": 80}


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("verify: bad header\n" + fio_report(READER | {"error": 84}), "84 (verify: bad header)"),
        (fio_report(READER, READER | {"total_err": 2, "first_error": 5}), "error 5"),
        (fio_report(job()), "no I/O"),
        ("fio: io_u error\n" + GOOD["fio"][:90], "cut short or damaged (fio: io_u error)"),
        ("  read: IOPS=1000, BW=4000KiB/s\n", "run it with --output-format=json"),
        (GOOD["fio"].replace('"iops": 1000', '"iops": NaN'), "'jobs.0.read.iops'"),
        (GOOD["iperf3"], "no readable 'jobs'"),
        (fio_report(READER | {"job_start": 1}) + fio_report(READER | {"job_start": 2}), "2 runs"),
    ],
    ids=["failed", "went on", "idle", "cut", "text", "nan", "other tool", "two runs"],
)
def test_output_that_proves_nothing_is_a_problem(text, told):
    assert told in parse(text).problem
