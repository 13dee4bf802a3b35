"""The log corpus and, where SQLite's and OpenSSL's headers are installed, the two programs."""

import contextlib
import os
import shutil
import signal
import socket
import sqlite3
import ssl
import subprocess
import sys
import time
from pathlib import Path

import pytest

BAKE = Path(__file__).parents[2] / "provisioning/bake/logs"
SINK_PORT = 20_000 + os.getpid() % 2000 * 4  # it takes four, below the ephemeral range
LISTS = ["index", "dense", "sparse", "statistics", "csv-lookup", "summary", "mixed"]


def generate(folder, *options):
    folder.mkdir()
    command = [sys.executable, "-B", BAKE / "generate.py", "--events", "400", folder, *options]
    subprocess.run(command, check=True)
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_the_seed_alone_decides_the_corpus(tmp_path):
    first = generate(tmp_path / "first")
    assert generate(tmp_path / "again") == first
    assert generate(tmp_path / "other", "--seed", "1")["events.log"] != first["events.log"]


def test_dense_searches_find_a_quarter_of_the_log_and_sparse_ones_five_events(tmp_path):
    files = generate(tmp_path / "corpus")
    for name, hits in (("dense", 100), ("sparse", 5)):
        for question in files[f"{name}.questions"].splitlines():
            _, word, rows, _ = question.split()
            assert files["events.log"].count(f"={word} ") == int(rows) == hits


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    headers = "#include <sqlite3.h>\n#include <openssl/ssl.h>\n"
    if subprocess.run(["gcc", "-E", "-"], input=headers, text=True, capture_output=True).returncode:
        pytest.skip("needs libsqlite3-dev and libssl-dev")
    prefix = tmp_path_factory.mktemp("prefix")
    subprocess.run(["sh", "bake.sh"], cwd=BAKE, env=os.environ | {"PREFIX": prefix}, check=True)
    return prefix


@pytest.fixture
def start(prefix, tmp_path):
    def start(program, *arguments, **settings):
        env = {"TB_SECONDS": "0.02", "TB_SEARCHERS": "6", "TB_SCRATCH": tmp_path} | settings
        command = [prefix / "bin" / program, *map(str, arguments)]
        return subprocess.Popen(
            command, env=env, stdout=subprocess.PIPE, text=True, start_new_session=True
        )

    return start


@pytest.fixture
def corpus(prefix, tmp_path):
    return shutil.copytree(prefix / "share/logs/small", tmp_path / "corpus")


def result(process):
    printed = dict(line.split("=", 1) for line in process.communicate()[0].splitlines())
    assert ("problem" in printed) == (process.returncode != 0)
    return printed


@pytest.mark.parametrize("name", LISTS)
def test_sqlite_agrees_with_the_generator_and_leaves_no_files(start, corpus, tmp_path, name):
    assert float(result(start("tb-logs", "measure", corpus, name))["answer_rate"]) > 0
    assert list(tmp_path.iterdir()) == [corpus]


def test_the_shortest_mixed_trial_has_whole_cycles_for_all_searchers(start, corpus):
    assert result(start("tb-logs", "measure", corpus, "mixed", TB_SECONDS="1e-9"))["answers"] == "8"


@pytest.mark.parametrize("name", LISTS)
def test_changed_events_void_a_trial(start, corpus, name):
    log = corpus / "events.log"
    log.write_text(log.read_text().replace(" bytes=", " bytez="))
    with contextlib.closing(sqlite3.connect(corpus / "events.db")) as index, index:
        index.execute("UPDATE events SET line = replace(line, ' bytes=', ' bytes=1')")
    assert "gave wrong values" in result(start("tb-logs", "measure", corpus, name))["problem"]


def test_a_changed_lookup_table_voids_a_trial(start, corpus):
    table = corpus / "users.csv"
    table.write_text(table.read_text().replace(",legal,", ",sales,"))
    problem = result(start("tb-logs", "measure", corpus, "csv-lookup"))["problem"]
    assert problem == "csv-lookup web00 gave 6 rows instead of 7"


@pytest.mark.parametrize("setting", ["TB_SECONDS", "TB_SEARCHERS"])
@pytest.mark.parametrize("value", ["", "0", "many"])
def test_a_bad_setting_is_named(start, corpus, setting, value):
    trial = start("tb-logs", "measure", corpus, "mixed", **{setting: value})
    assert result(trial)["problem"].startswith(setting)


@pytest.fixture
def relay(start, prefix, tmp_path):
    """Runs a trial through a relay that applies `change` to the first line, and keeps a copy."""
    share, copy = prefix / "share/logs", tmp_path / "copy.log"

    def connect(tls):
        if not tls:
            return socket.create_connection(("127.0.0.1", SINK_PORT + 1))
        context = ssl.create_default_context(cafile=share / "sink.crt")
        plain = socket.create_connection(("127.0.0.1", SINK_PORT))
        return context.wrap_socket(plain, server_hostname="log-sink")

    def run(change, tls=False, sinks=1):
        with socket.create_server(("127.0.0.1", 0)) as listener, connect(tls) as onward:
            arguments = (*listener.getsockname(), 0 if tls else 1, sinks, 1)
            log = share / "small/events.log"
            trial = start("tb-log-relay", "ship", log, *arguments, TB_SECONDS="1e-9")
            with listener.accept()[0] as source, source.makefile("rb") as stream:
                lines = [change(stream.readline())]
                while b"trial-end" not in lines[-1]:
                    lines.append(stream.readline())
                onward.sendall(b"".join(lines))
                copy.write_bytes(b"".join(lines))
                return result(trial), result(start("tb-log-relay", "audit", copy, 1))

    with start("tb-log-relay", "sink", SINK_PORT, share / "sink.crt", share / "sink.key") as sink:
        while result(start("tb-log-relay", "probe", "127.0.0.1", SINK_PORT + 3)):
            assert sink.poll() is None, sink.stdout.read()
            time.sleep(0.01)
        yield run
        os.killpg(sink.pid, signal.SIGTERM)


@pytest.mark.parametrize("tls", [False, True])
def test_a_faithful_relay_passes_trial_after_trial(relay, tls):
    for _ in range(2):
        trial, audit = relay(lambda line: line, tls)
        assert int(trial["lines"]) == int(audit["stored"]) + 1 > 1


@pytest.mark.parametrize(
    ("change", "at_sink", "in_copy"),
    [
        (lambda line: b"", "lines were delivered", "own copy has"),
        (lambda line: line * 2, "lines arrived, but", "own copy has"),
        (bytes.upper, "differ", "differs"),
    ],
    ids=["lost", "repeated", "altered"],
)
def test_one_wrong_line_is_caught_at_the_sink_and_in_the_copy(relay, change, at_sink, in_copy):
    trial, audit = relay(change)
    assert at_sink in trial["problem"]
    assert in_copy in audit["problem"]


def test_a_replica_that_gets_nothing_voids_a_trial(relay):
    trial, _ = relay(lambda line: line, sinks=2)
    assert trial["problem"].startswith("only 0 of")
