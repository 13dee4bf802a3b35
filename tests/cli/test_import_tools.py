"""The files of benchmarking tools, and how they become arms and rounds."""

import gzip
import json
from pathlib import Path

import pytest


@pytest.fixture
def load(twinbench):
    def load(files, *options):
        for name, content in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            raw = (content if isinstance(content, str) else json.dumps(content)).encode()
            Path(name).write_bytes(gzip.compress(raw) if name.endswith(".gz") else raw)
        return twinbench("import", *files, "--json", *options)

    return load


def rows(ended):
    assert ended.out, ended.err
    return json.loads(ended.out)["results"]


def changes(ended, by="workload"):
    """Of primary metrics, or by="metric" of all."""
    return {
        row[by]: row["change_pct"] and round(row["change_pct"])
        for row in rows(ended)
        if row["primary"] or by == "metric"
    }


def warned(ended):
    return " ".join(json.loads(ended.out)["warnings"])


def refused(ended):
    assert (ended.status, ended.out) == (2, "")
    return ended.err


def hyperfine_2(*results, primary="time_wall_clock"):
    """Each result is a command, its time and any other keys."""

    def execution(seconds):
        return {
            "time_wall_clock": {"value": seconds, "unit": "second"},
            "time_user": {"value": seconds / 2, "unit": "second"},
            "instructions": {"value": 1000 * seconds**2},
            "exit_code": 0 if seconds > 0.01 else 2,
        }

    listed = [
        {"command": command, "measurements": [execution(seconds)] * 3, **more}
        for command, seconds, more in results
    ]
    return {"schema_version": 2, "primary_metric": primary, "results": listed}


def test_hyperfine_2_gives_names_metrics_and_failures(load):
    results = ("make", 1, {"name": "old"}), ("make", 2, {"name": "new"})
    ended = load({"h.json": hyperfine_2(*results)})
    assert changes(ended, "metric") == {"time": 100, "user_cpu": 100, "instructions": 300}
    assert [rows(ended)[0][key] for key in ("control", "arm", "rounds")] == ["old", "new", 1]
    assert changes(load({"h.json": hyperfine_2(*results, primary="instructions")})) == {
        "hyperfine": 300
    }
    failing = load({"h.json": hyperfine_2(results[0], ("false", 0.001, {}))})
    assert "3 invalid trials; the first: exit status 2" in warned(failing)
    assert "schema_version" in refused(
        load({"h.json": hyperfine_2(*results) | {"schema_version": 3}})
    )


def test_hyperfine_2_gives_sweeps_and_compares_with_version_1(load):
    swept = [
        (f"{x} 1 {n}", n, {"parameters": {"n": {"value": str(n)}}}) for n in (1, 2) for x in "ab"
    ]
    found = [
        (x["arm"], x["params"]) for x in rows(load({"h.json": hyperfine_2(*swept)})) if x["primary"]
    ]
    assert found == [("b 1 {n}", {"n": "1"}), ("b 1 {n}", {"n": "2"})]
    old = {"results": [{"command": "make", "times": [1, 1, 1], "user": 0.5}]}
    mixed = load({"off.json": old, "on.json": hyperfine_2(("make", 2, {}))}, "--by-file")
    assert changes(mixed, "metric") == {"time": 100, "user_cpu": 100, "instructions": None}


def test_a_parameter_that_only_prepares_hyperfines_command_tells_arms_apart(load):
    results = [
        ("make", n, {"parameters": {"branch": {"value": x}}}) for n, x in ((1, "a"), (2, "b"))
    ]
    assert rows(load({"h.json": hyperfine_2(*results)}))[0]["arm"] == "make branch=b"


def google(*runs):
    usual = {"run_type": "iteration", "iterations": 10, "threads": 1, "time_unit": "ns"}
    return {"context": {}, "benchmarks": [usual | {"name": "BM_A"} | run for run in runs]}


def test_google_benchmarks_aggregates_are_no_trials_and_its_units_are_converted(load):
    spread = {"name": "BM_A_stddev", "run_type": "aggregate", "real_time": 1}
    old = {"name": "BM_A_mean", "run_type": None, "real_time": 5}
    off = google(
        *({"real_time": x, "cpu_time": 500, "items_per_second": 10} for x in (900, 1100)), spread
    )
    on = google(
        *[{"real_time": 1.3, "cpu_time": 1, "items_per_second": 8, "time_unit": "us"}] * 2, old
    )
    ended = load({"off.json": off, "on.json": on})
    assert changes(ended, "metric") == {"time": 30, "cpu_time": 100, "items_per_second": -20}
    assert [row["better"] for row in rows(ended)] == ["lower", "lower", "higher"]
    assert (rows(ended)[0]["rounds"], rows(ended)[0]["verdict"]) == (1, "undecided")
    assert "only aggregates for 'BM_A'" in refused(load({"off.json": off, "on.json": google(old)}))


def test_google_benchmarks_errors_and_skips_are_not_speed(load):
    off = google(*({"name": name, "real_time": 9} for name in ("BM_A", "BM_B", "BM_C")))
    on = google(
        {"real_time": 9, "hits": float("nan")},
        {"name": "BM_B", "real_time": 1, "error_occurred": True, "error_message": "no device"},
        {"name": "BM_C", "real_time": 1, "skipped": True},
    )
    ended = load({"off.json": off, "on.json": on})
    assert changes(ended) == {"BM_A": 0, "BM_B": None, "BM_C": None}
    assert "the first: no device" in warned(ended) and "skipped itself: BM_C" in warned(ended)


def pyperf(factor):
    runs = [
        {"warmups": [[1, 50.0], [2, 60.0]]},
        *[{"warmups": [[2, 70.0]], "values": [factor] * 2}] * 5,
    ]
    return {
        "version": "1.0",
        "metadata": {"name": "of_suite", "unit": "second", "loops": 2 if factor > 1 else 64},
        "benchmarks": [
            {"runs": runs},
            {"metadata": {"name": "of_benchmark", "unit": "byte"}, "runs": runs},
            {"runs": [{"metadata": {"name": "of_run"}, "values": [factor]}]},
            {"metadata": {"name": "unfinished"}, "runs": runs[:1]},
        ],
    }


def test_pyperf_counts_only_values_and_its_processes_are_no_rounds(load):
    ended = load({"off-1.json.gz": pyperf(1), "on-1.json": pyperf(1.3)})
    assert changes(ended) == {"of_suite": 30, "of_benchmark": 30, "of_run": 30}
    assert [row["unit"] for row in rows(ended)] == ["s", "B", "s"]
    assert {(x["control"], x["rounds"], x["better"]) for x in rows(ended)} == {("off", 1, "lower")}
    assert "only calibration runs: unfinished" in warned(ended)


def result(title, entries, **more):
    """Each entry is an identifier, a value, its raw trials and perhaps JSON."""

    def tags(pairs):
        return "".join(f"<{tag}>{text}</{tag}>" for tag, text in pairs)

    usual = {"Identifier": "pts/x-1.0.0", "Title": title, "Scale": "Seconds", "Proportion": "LIB"}
    names = ("Identifier", "Value", "RawString", "JSON")
    data = tags(("Entry", tags(zip(names, entry, strict=False))) for entry in entries)
    return tags([("Result", tags((usual | more | {"Data": data}).items()))])


def composite(*results):
    return f'<?xml version="1.0"?>\n<PhoronixTestSuite>{"".join(results)}</PhoronixTestSuite>'


PAIR = [("off", 100, "99:100:101"), ("on", 80, "79:80:81")]


def test_phoronix_gives_arms_directions_and_failures(load, twinbench):
    content = composite(
        result(
            "A",
            PAIR,
            Description="R &amp; W",
            Scale="Requests Per Second Per Core",
            Proportion="HIB",
        ),
        result("Once", [("off", 10, ""), ("on", 12, "")]),
        result("Converted", [("off", 2, "2000:2001"), ("on", 3, "3:3")]),
        result("Broken", [PAIR[0], ("on", "", "", '{"error":"It quit."}')]),
        result("Watts", [("off", "1,2,3", ""), ("on", "2,3", "")], DisplayFormat="LINE_GRAPH"),
        result("Mean", [("off", 1, ""), ("on", 2, "")], Identifier=""),
    )
    ended = load({"composite.xml": content})
    assert changes(ended) == {"A: R & W": -20, "Once": 20, "Converted": 50, "Broken": None}
    assert [(x["better"], x["rounds"]) for x in rows(ended)[:2]] == [("higher", 1), ("lower", 1)]
    assert all(said in warned(ended) for said in ("the first: It quit.", ": Watts.", ": Mean."))
    twinbench("report", "last", "-o", "t.csv")
    assert rows(twinbench("import", "t.csv", "--json")) == rows(ended)
    assert "arms of its own" in refused(load({"composite.xml": content}, "--by-file"))


def test_phoronixs_results_of_one_title_are_not_pooled(load):
    content = composite(
        *(result("A", PAIR, Arguments=x, Scale=y) for x, y in ("as", "bs", ("b", "ms")))
    )
    assert [tuple(row["params"].values()) for row in rows(load({"c.xml": content}))] == [
        ("s", "a"),
        ("s", "b"),
        ("ms", "b"),
    ]


def go(*lines):
    return "\n".join(["goos: linux", "pkg: x/a", *lines, "PASS", "ok  \tx/a\t1.2s", ""])


def timed(name, nanoseconds, more=""):
    return f"Benchmark{name}   \t    1000\t  {nanoseconds} ns/op{more}"


def test_gos_counts_are_trials_and_its_other_units_are_metrics(load):
    off = go(*(timed("A-4", x, "\t 10 MB/s\t 4 hits/op\t 8 B/op") for x in (90, 110) * 5))
    on = go(
        *[timed("A-4", 130, "\t 5 MB/s\t 5 hits/op\t 8 B/op")] * 10, "Unit hits/op better=higher"
    )
    ended = load({"off.txt": off, "on.txt": on})
    assert changes(ended, "metric") == {
        "time": 30,
        "throughput": -50,
        "hits/op": 25,
        "allocated": 0,
    }
    assert [row["better"] for row in rows(ended)] == ["lower", "higher", "higher", "lower"]
    assert (rows(ended)[0]["rounds"], rows(ended)[0]["verdict"]) == (1, "undecided")


@pytest.mark.parametrize(
    ("off", "on", "names"),
    [
        (["A-8", "B/len-16-8"], ["A-4", "B/len-16-4"], ["A", "B/len-16"]),
        (["B/len-16-2"], ["B/len-16"], ["B/len-16"]),
        (["A-2", "B/n-1-2", "B/n-2-2"], ["A", "B/n-1", "B/n-2"], ["A", "B/n-1", "B/n-2"]),
        (["A", "A-2"], ["A", "A-2"], ["A", "A-2"]),
        (["A-2", "A-4"], ["A-2", "A-4"], ["A-2", "A-4"]),
    ],
)
def test_gos_benchmarks_match_whatever_the_processors(load, off, on, names):
    files = {
        f"{arm}.txt": go(*(timed(name, factor * n) for n, name in enumerate(own, 1)))
        for arm, own, factor in (("off", off, 100), ("on", on, 130))
    }
    ended = load(files)
    assert changes(ended) == {f"Benchmark{name}": 30 for name in names}
    assert ("different numbers of processors" in warned(ended)) == (off != on)


def test_gos_packages_keep_benchmarks_of_one_name_apart(load):
    files = {f"{x}.txt": go(timed("A", 100), "pkg: x/b", timed("A", x)) for x in (100, 200)}
    found = [(row["params"], row["change_pct"]) for row in rows(load(files))]
    assert found == [({"pkg": "x/a"}, 0), ({"pkg": "x/b"}, 100)]


@pytest.mark.parametrize(
    "printed",
    [
        "BenchmarkA-4  \tconnecting to 2 peers\nretry 3 in 5 s\n    1000\t  130 ns/op",
        "BenchmarkA-4  \tdots...    1000\t  130 ns/op",
        "BenchmarkA\n    a_test.go:6: hello\n" + timed("A-4", 130),
        "Benchmarking now\nBenchmark results\n    BenchmarkA-4 1000 130 ns/op\r",
    ],
)
def test_what_a_go_benchmark_prints_itself_hides_no_figures(load, printed):
    ended = load({"off.txt": go(timed("A-4", 100)), "on.txt": go(printed)})
    assert changes(ended) == {"BenchmarkA-4": 30}
    assert "invalid" not in warned(ended)


@pytest.mark.parametrize(
    "printed",
    [
        "--- FAIL: BenchmarkB/x\n    a_test.go:8: broken\n--- FAIL: BenchmarkB",
        "--- FAIL: BenchmarkB",
        "BenchmarkB/x-4  \t--- FAIL: BenchmarkB/x-4\n--- FAIL: BenchmarkB",
        timed("B/x-4", 1) + "\n--- FAIL: BenchmarkB",
        "BenchmarkB/x-4  \tpanic: boom\n\ngoroutine 15 [running]:",
        timed("B/x-4", "NaN"),
    ],
)
def test_a_go_benchmark_that_fails_is_an_invalid_trial_of_itself(load, printed):
    off = go(timed("A-4", 100), timed("B/x-4", 100))
    ended = load({"off.txt": off, "on.txt": go(timed("A-4", 130), printed)})
    assert changes(ended) == {"BenchmarkA-4": 30, "BenchmarkB/x-4": None}
    assert "BenchmarkB/x-4 in arm on had 1 invalid trial" in warned(ended)


@pytest.mark.parametrize(
    "pattern",
    [
        "{arm}-{n}.txt",
        "{arm}/run-{n}.txt",
        "{arm}/run{n}.txt",
        "{arm}/{n}.txt",
        "{arm}/2026-05-0{n}T10:00.txt",
        "{arm}-{n}/out.txt",
        "results/{arm}/boot-{n}/out.txt",
        "boot{n}/{arm}.txt",
        "{arm}_2026-05-0{n}.txt",
    ],
)
@pytest.mark.parametrize("arms", [("off", "on"), ("6.1", "6.12")])
def test_arms_are_named_for_the_files_or_else_their_folders(load, pattern, arms):
    files = {
        pattern.format(arm=arm, n=n): go(*[timed("A", base + n)] * 3)
        for arm, base in zip(arms, (1000, 1200), strict=True)
        for n in range(1, 6)
    }
    [row] = rows(load(files, "--by-file"))
    assert (row["control"], row["arm"], row["rounds"], row["verdict"]) == (*arms, 5, "worse")


def test_files_of_one_boot_with_different_workloads_share_its_round(load):
    files = {
        f"{arm}/{name}-{n}.txt": go(timed(name, base + n))
        for arm, base in (("kernel-5", 1000), ("kernel-6", 1200))
        for name in "AB"
        for n in range(1, 6)
    }
    ended = load(files)
    assert changes(ended) == {"BenchmarkA": 20, "BenchmarkB": 20}
    assert (ended.json["rounds"], rows(ended)[0]["arm"]) == (5, "kernel-6")


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (google({"real_time": 1}), "is from Google Benchmark, and other files are not"),
        (
            "round,arm,workload,metric,value\n1,a,w,time,1",
            "is a trial CSV, and other files are not",
        ),
        (go(timed("Other", 1)), "no benchmark is in two arms"),
        (go(), "on.txt holds no trials"),
        (go(timed("A", "1,5")), "on.txt: line 3: the figures"),
        (go(timed("A", 2), "goos: darwin"), "line 4: goos is 'darwin'"),
        ({"tests": []}, "is JSON, but not"),
        (json.dumps(google({"real_time": 1}))[:-3], "the JSON is broken"),
        (google({"time_unit": "h"}), "benchmarks[1].time_unit"),
        (google({"family_index": 0}, {"family_index": 1}), "two benchmarks 'BM_A'"),
        (google({"real_time": 1e200}), "too large"),
        (pyperf(1) | {"metadata": {}}, "benchmark 1 has no name"),
        ('<?xml version="1.0"?><html/>', "is XML, but not"),
        (composite(result("A", PAIR))[:-9], "the XML is broken"),
        (composite(result("A", [("on", "1,5", "")])), "'1,5', of 'A', is not a number"),
        ("", "on.txt is in no format"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_file_that_cannot_be_compared_is_refused_by_name(load, content, said):
    assert said in refused(load({"off.txt": go(timed("A", 1)), "on.txt": content}))


def test_a_packed_file_that_was_cut_short_is_refused(imported):
    assert "Cannot unpack t.csv" in refused(imported(gzip.compress(b"{}" * 99)[:-9]))


def test_a_go_benchmark_is_found_after_its_own_unended_output(load):
    line = "goos: linux\nn=1 BenchmarkLog \tn=94 n=9400   186156\t        {} ns/op\nPASS\n"
    assert list(
        changes(load({"off.txt": line.format(100), "on.txt": line.format(130)})).values()
    ) == [30]
