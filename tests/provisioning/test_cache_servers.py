"""The redis and memcached workloads against their real servers."""

import re
import socket

import pytest

from tests.support.native import bake, serving, skip_without

SERVERS = {"redis": "valkey-server", "memcached": "memcached"}


@pytest.fixture(params=SERVERS)
def name(request, tmp_path):
    skip_without(SERVERS[request.param], "ss")
    bake("key-value-load", tmp_path)
    return request.param


def ask(port, question):
    with socket.create_connection(("127.0.0.1", port)) as connection:
        connection.sendall(question + b"\r\nquit\r\n")
        return connection.makefile().read()


def read_counters(name):
    """Keys, hits, misses and writes, for each server. A test's arm has two vCPUs."""
    if name == "redis":
        texts = [ask(port, b"info all") for port in (8400, 8401)]
        names = "db0:keys=", "keyspace_hits:", "keyspace_misses:", "cmdstat_set:calls="
    else:
        texts, names = (
            [ask(8311, b"stats")],
            ("curr_items ", "get_hits ", "get_misses ", "cmd_set "),
        )
    return [[int(re.search(rf"{each}(\d+)", text)[1]) for each in names] for text in texts]


@pytest.mark.parametrize(
    ("params", "keys"),
    [
        ({}, 100_000),
        ({"value_size": 1, "keys": 1000, "pipeline": 50, "write_percent": 50}, 1000),
        ({"value_size": "1M", "pipeline": 4, "write_percent": 100}, 64),
        ({"connections": 3000, "keys": 2, "write_percent": 0}, 2),
    ],
)
def test_the_servers_own_counters_agree_and_the_data_does_not_grow(name, tmp_path, params, keys):
    with serving(name, tmp_path, **params) as arm:
        values, printed = arm.run_trial(0.2)
        counters = read_counters(name)
    held, hits, misses, writes = map(sum, zip(*counters, strict=True))
    assert (held, misses, hits + writes - keys) == (keys, 0, printed["requests"])
    assert all(each[1] for each in counters)
    assert values.keys() == {"throughput", "closed_loop_p50", "closed_loop_p99"}


def test_a_pause_shows_at_a_rate_and_not_in_the_closed_loop(name, tmp_path):
    with serving(name, tmp_path, keys=100) as arm:
        values, printed = arm.run_trial(2, paused=(0.7, 0.6), rate=500)
        pilot, _ = arm.run_trial(0.1, rate="50%")
        closed, _ = arm.run_trial(1, paused=(0.3, 0.6))
    assert printed.due == 1000 and values["p99"] > 500 and values["loss"] == 0
    assert pilot["throughput"] > 500 and closed["closed_loop_p50"] < 100


def test_a_server_that_has_lost_its_keys_gives_no_valid_trial(name, tmp_path):
    with serving(name, tmp_path, keys=100) as arm:
        ask(*{"redis": (8401, b"flushall"), "memcached": (8311, b"flush_all")}[name])
        with pytest.raises(AssertionError, match="a read missed"):
            arm.run_trial(0.2)
