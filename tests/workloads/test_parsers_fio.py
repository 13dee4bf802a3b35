import pytest

from tests.support.tool_outputs import GOOD, direction, fio_report, job, values
from twinbench.workloads.parsers.fio import parse

READER = job(read=direction(1000))
VERIFYING = {"global options": {"rw": "randwrite:4k", "verify": "md5"}}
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
        (fio_report(job(read=direction(1000), write=direction(1000)), **VERIFYING), 1000),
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


def reader(name, seconds=1, groupid=0, options=None, **parts):
    work = {"read": direction(1000, seconds=seconds), "job options": options or {}}
    return job(jobname=name, groupid=groupid) | work | parts


@pytest.mark.parametrize(
    ("jobs", "iops"),
    [
        ([reader("a"), reader("b", options={"wait_for": "a"})], 1000),
        ([reader("a"), reader("b", options={"wait_for": "a"}), reader("c", 2)], 2000),
        ([reader("a"), reader("b", options={"startdelay": "500ms"})], 2000 / 1.5),
        ([reader("a"), reader("b", options={"startdelay": "1m"})], 1000),
        ([reader("a"), reader("b", options={"ramp_time": "1"})], 1000),
        ([reader("a"), reader("b", 3)], 4000 / 3),
        ([reader("a", 5, elapsed=6), reader("b", 5, 1, elapsed=6)], 2000),
        ([reader("a", 5, elapsed=11), reader("b", 5, 1, elapsed=11)], 1000),
        ([reader("a", 0.25, elapsed=1), reader("b", 0.25, 1, {"stonewall": "1"}, elapsed=1)], 1000),
        ([reader("a", job_start=7000), reader("b", 1, 1, job_start=7000)], 2000),
        ([reader("a", job_start=7000), reader("b", job_start=8300)], 1000),
        (
            [reader("a", job_start=7000, hostname="x"), reader("a", job_start=99, hostname="y")],
            2000,
        ),
    ],
    ids=[
        "wait_for",
        "beside a chain",
        "overlap",
        "idle gap",
        "ramp",
        "unlike lengths",
        "unshown new_group",
        "unshown stonewall",
        "shown stonewall",
        "same start",
        "later start",
        "two hosts",
    ],
)
def test_the_rate_is_all_work_over_the_time_in_which_any_job_ran(jobs, iops):
    parsed = parse(fio_report(*jobs))
    assert (parsed.problem, values(parsed)["throughput"]) == (None, pytest.approx(iops))


def writer(reads, **options):
    return job(read=reads, write=direction(1000)) | {"job options": options}


@pytest.mark.parametrize(
    ("entry", "iops"),
    [
        (writer(direction(4000, seconds=0.25), rw="write", verify_pattern="0xff"), 1000),
        (writer(direction(1000), rw="write", verify="md5") | {"mixed": direction(2000)}, 1000),
        (writer(direction(3000), rw="write"), 4000),
        (writer(direction(3000), rw="randrw", verify="md5"), 4000),
        (READER | {"job options": {"rw": "write", "verify": "md5", "verify_only": ""}}, 1000),
    ],
    ids=["verified", "unified too", "reader in the group", "never verified", "verify_only"],
)
def test_only_reads_that_verify_a_job_s_writes_are_left_out(entry, iops):
    parsed = parse(fio_report(entry))
    assert (parsed.problem, values(parsed)["throughput"]) == (None, iops)


def test_syncs_have_latencies_of_their_own():
    def syncing(count, mean):
        timed = {"N": count, "mean": mean, "percentile": {"50.000000": mean, "99.000000": 2 * mean}}
        return job(write=direction(1000), sync={"lat_ns": timed})

    found = values(parse(fio_report(syncing(300, 1e6), syncing(100, 5e6), READER)))
    assert [found[name] for name in ("sync_latency", "sync_p50", "sync_p99")] == [2000, 5000, 10000]
    assert found["p99"] == 300


@pytest.mark.parametrize(
    ("jobs", "told"),
    [
        ([reader("a", options={"time_based": "", "runtime": "1m"})], "interrupted after 1 s of 60"),
        ([reader("a", options={"wait_for": "a"})], "without group_reporting"),
        ([reader("a", options={"startdelay": "1"}, job_runtime=2000)], "without group_reporting"),
        ([reader("a"), reader("b", options={"startdelay": "1-9"})], "a fixed startdelay"),
        (
            [reader("a", 0.25, elapsed=1), reader("b", 0.25, 1, elapsed=1)],
            "stonewall=1 or new_group=1",
        ),
        ([writer(direction(1000, seconds=2), rw="randrw", verify="md5")], "do_verify=0"),
        (
            [writer(None, rw="write", verify="md5") | {"write": None, "mixed": direction(9)}],
            "do_verify=0",
        ),
        ([job(read=direction(1000) | {"total_ios": 500})], "500 operations in 1 s are not 1000"),
    ],
    ids=[
        "early",
        "group waits",
        "group is late",
        "random delay",
        "unknown order",
        "mixed verification",
        "unified verification",
        "count",
    ],
)
def test_a_rate_that_cannot_be_trusted_is_a_problem(jobs, told):
    assert told in parse(fio_report(*jobs)).problem


def test_a_signal_makes_the_trial_invalid():
    assert "interrupted" in parse("\nfio: terminating on signal 2\n" + GOOD["fio"]).problem


def test_a_job_may_end_early_when_it_was_told_to():
    options = {"time_based": "", "runtime": "60", "steadystate": "iops:1%"}
    assert parse(fio_report(reader("a", options=options))).problem is None


def test_without_job_start_the_clock_tells_runs_from_interim_reports():
    def report(at, elapsed):
        return fio_report(reader("a", elapsed=elapsed), timestamp_ms=at)

    assert parse(report(5000, 1) + report(14_600, 11)).problem is None
    assert "2 runs" in parse(report(15_000, 11) + report(26_000, 11)).problem
