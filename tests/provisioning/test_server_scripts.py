"""The arithmetic and checks of the varnish, postgres and BIND workloads, without their servers."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.support.open_loop import Printed
from twinbench.build.definition import find_definition
from twinbench.workloads.catalog import list_workloads
from twinbench.workloads.parsers import pairs

WORKLOADS = Path(__file__).parents[2] / "provisioning/workloads"


def run(*command, text="", **env):
    return subprocess.run(
        command,
        input=text,
        env={"PATH": os.environ["PATH"]} | {name: str(value) for name, value in env.items()},
        cwd=WORKLOADS,
        capture_output=True,
        text=True,
        check=False,
    )


def numbers(output):
    return {name: each.value for name, each in pairs.parse(output).metrics.items()}


@pytest.mark.parametrize(
    ("hits", "misses", "accepted"),
    [(9000, 1000, True), (44, 6, True), (8800, 1200, False), (9200, 800, False), (50, 0, False)],
)
def test_the_hit_ratio_is_judged_by_the_change_in_the_counters(hits, misses, accepted):
    counters = "".join(
        f"MAIN.cache_hit {hit} 1.0 Cache hits\nMAIN.cache_miss {miss} 1.0 Cache misses\n"
        for hit, miss in ((70, 9000), (70 + hits, 9000 + misses))
    )
    done = run("awk", "-f", "varnish/hit-ratio.awk", text=counters, TB_HIT_PERCENT=90)
    assert numbers(done.stdout) == {"lookups": hits + misses}
    assert (pairs.parse(done.stdout).problem is None) == accepted
    assert (done.returncode == 0) == accepted


@pytest.mark.parametrize(
    ("rate", "sent", "drops", "limited"),
    [(1000, 2000, 0, 0), (1000, 1900, 0, 1), (1000, 2000, 50, 1), (0, 500, 0, 0), (3, 5, 0, 0)],
)
def test_a_driver_that_falls_behind_or_drops_answers_is_the_limit(rate, sent, drops, limited):
    report = f"  Queries sent:         {sent}\n"
    command = ("awk", "-v", f"drops={drops}", "-f", "bind-ramp/report.awk")
    done = run(*command, text=report, TB_RATE=rate, TB_SECONDS=2)
    assert done.stdout.startswith(report)
    assert numbers(done.stdout).get("limited") == (limited or None)


def report_dnsperf(sent, completed, buckets):
    report = (
        f"  Queries sent:         {sent}\n"
        f"  Queries completed:    {completed} (99.00%)\n"
        "  Run time (s):         2.300000\n"
        "  Average Latency (s):  0.310000 (min 0.300000, max 0.320000)\n"
    )
    command = ("awk", "-v", "lost_after=1.5", "-f", "bind/report.awk")
    return Printed(run(*command, text=report + buckets, TB_RATE=50, TB_SECONDS=2).stdout)


@pytest.mark.parametrize(("sent", "unanswered"), [(101, 11), (99, 9), (90, 10)])
def test_queries_that_were_lost_or_never_sent_are_unanswered(sent, unanswered):
    buckets = (
        "  Latency bucket (s):   answer count\n"
        "  0.294912 - 0.303103:  60\n"
        "  0.319488 - 0.327679:  30\n"
    )
    printed = report_dnsperf(sent, 90, buckets)
    assert "latencies=294912-303103:60 319488-327679:30\n" in printed.text
    assert printed.unanswered == [1.5] * unanswered
    assert (printed["offered"], printed["throughput"]) == (printed.due / 2, 45)


def test_a_lone_answer_has_its_latency_without_a_histogram():
    assert report_dnsperf(100, 1, "").answered == [0.3]


def report_pgbench(folder, threads, quotas, logs):
    for name, text in logs.items():
        (folder / f"latencies.{name}").write_text(text)
    awk = ("awk", "-v", "patience=3", "-v", f"threads={threads}", "-v", f"quotas={quotas}", "-f")
    timetable = run(*awk, "postgres/timetable.awk", *folder.iterdir()).stdout
    in_order = run("sort", "-k", "2,2n", text=timetable).stdout
    return Printed(run(*awk, "postgres/histogram.awk", text=in_order, TB_RATE=5).stdout)


def log_of(client, *ends, seconds=2):
    return "".join(f"{client} 1 {seconds}000000 0 {1_800_000_000 + end} 0 9\n" for end in ends)


def test_pgbench_rates_leave_out_slow_answers_and_the_gap_between_runs(tmp_path):
    logs = {
        "1.70": log_of(0, 0, 2, 4),
        "1.70.1": log_of(1, 1, 3, 5),
        "2.71": log_of(0, 50, 52),
        "2.71.1": log_of(1, 51, 53),
    }
    printed = report_pgbench(tmp_path, 2, "2 1", logs)
    assert printed.answered == pytest.approx([2] * 6, rel=0.01) and not printed.unanswered
    assert printed.numbers == {"offered": 1, "throughput": 1, "transactions": 10, "failed": 0}


def test_the_run_out_is_what_fell_due_last_and_not_what_ended_last(tmp_path):
    log = log_of(0, 0) + log_of(1, 1) + log_of(0, 4, 5, seconds=1) + log_of(1, 9, seconds=8)
    printed = report_pgbench(tmp_path, 1, "2", {"1.70": log})
    assert printed.answered == pytest.approx([1, 8], rel=0.01)


def test_what_pgbench_skipped_failed_or_never_logged_is_unanswered(tmp_path):
    log = (
        "0 1 900 0 10 0 1\n0 2 500 0 11 0 1\n0 3 skipped 0 15 0 0\n0 4 failed 0 15 0 0\n0 5 700 0 1"
    )
    printed = report_pgbench(tmp_path, 1, "10", {"1.70": log})
    assert (len(printed.answered), printed.unanswered) == (1, [3] * 9)
    assert printed.numbers == {"offered": 5, "throughput": 0.5, "transactions": 2, "failed": 1}


@pytest.mark.parametrize("file", ["start.sh", "flows.sh", "offer.sh", "report.awk"])
def test_bind_and_its_ramp_have_the_same(file):
    """A workload cannot link to a file outside its folder."""
    ramp, closed = ((WORKLOADS / name / file).read_text() for name in ("bind-ramp", "bind"))
    assert ramp == closed


@pytest.mark.parametrize(("count", "p50", "p99"), [(200, 100, 198), (3, 2, 3), (1, 1, 1)])
def test_pgbench_percentiles_are_nearest_ranks_in_milliseconds(tmp_path, count, p50, p99):
    report = tmp_path / "report"
    report.write_text(
        f"number of transactions actually processed: {count}\n"
        "number of failed transactions: 2 (1.000%)\n"
        "tps = 81.5 (without initial connection time)\n"
    )
    latencies = "".join(f"{rank}000\n" for rank in range(1, count + 1))
    done = run("awk", "-f", "postgres/report.awk", report, "-", text=latencies)
    assert numbers(done.stdout) == {
        "throughput": 81.5,
        "transactions": count,
        "failed": 2,
        "closed_loop_p50": p50,
        "closed_loop_p99": p99,
    }


@pytest.fixture
def compile_step(tmp_path):
    library = tmp_path / "share/bind-sources/build/lib/isc"
    (library / ".libs").mkdir(parents=True)
    (library / "Makefile").write_text(
        "am_libisc_la_OBJECTS = netmgr/libisc_la-tcp.lo libisc_la-a.lo \\\n"
        "\tlibisc_la-b.lo libisc_la-c.lo\n"
        "unused = libisc_la-d.lo\n"
        "%.lo:\n\techo object >.libs/$*.o\n"
    )

    def step(name, files):
        script = f"bind-compile/{name}.sh"
        return run("sh", script, PREFIX=tmp_path, TB_SCRATCH=tmp_path, TB_FILES=files)

    return step


def test_a_compile_counts_only_when_it_made_every_object_anew(compile_step):
    assert compile_step("reset", 2).returncode == 0
    assert compile_step("compile", 2).returncode == 0
    assert compile_step("verify", 2).stdout == ""
    compile_step("reset", 2)
    assert compile_step("verify", 2).stdout.splitlines() == [
        f"problem=make left no object for libisc_la-{name}.lo" for name in "ab"
    ]


def test_a_whole_build_must_leave_a_named_that_runs(compile_step):
    compile_step("reset", 0)
    assert compile_step("verify", 0).stdout == "problem=the build made no named that runs\n"


def test_more_files_than_the_library_has_are_refused(compile_step):
    refused = compile_step("reset", 4)
    assert refused.returncode == 1
    assert "libisc has only 3 files" in refused.stderr


def test_the_appliances_image_has_every_package_of_a_shipped_workload():
    """It has no mirror to fetch one from."""
    needed = {name for each in list_workloads() for name in each.packages}
    assert needed and needed <= set(find_definition("servers").packages)
