"""The arithmetic and checks of the varnish, postgres and BIND workloads, without their servers."""

import os
import subprocess
from pathlib import Path

import pytest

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
    command = ("awk", "-v", f"drops={drops}", "-f", "bind-ramp/limited.awk")
    done = run(*command, text=report, TB_RATE=rate, TB_SECONDS=2)
    assert done.stdout == report + "limited=1\n" * limited


@pytest.mark.parametrize("file", ["start.sh", "flows.sh"])
def test_the_ramp_has_the_same_server_and_flows_as_the_closed_loop(file):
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
