import base64
import contextlib
import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twinbench.appliance.instructions import Instructions
from twinbench.appliance.user_data import read_user_data, read_yaml
from twinbench.errors import InputError

KEY = "ssh-ed25519 AAAA" + "C" * 64


def read(text):
    return read_user_data(text.encode(), "user-data")


@pytest.mark.parametrize("value", ["0755", "1.10", "52:54:00:12:34:56", "2026-01-02", "1_000", "="])
def test_a_value_that_only_looks_like_a_number_stays_as_typed(value):
    assert read(f"runcmd:\n- - echo\n  - {value}").cloud == {"runcmd": [["echo", value]]}


def test_digits_may_name_a_host_or_a_disk_and_a_leading_zero_is_not_octal():
    data = read(
        "hostname: 1234\n"
        "twinbench: {erase_for_scratch: 987654, run: {plan: pti, rounds: 010, budget: 3600}}"
    )
    orders = Instructions.model_validate(data.orders)
    assert (data.cloud["hostname"], orders.erase_for_scratch) == ("1234", "987654")
    assert (orders.run[0].rounds, orders.run[0].budget) == (10, "3600")


def test_a_quoted_network_version_is_a_number():
    assert read('network: {version: "2"}').network == {"version": 2}
    assert read_yaml(b'version: "2"', "network-config") == {"version": 2}


@pytest.mark.parametrize(("typed", "handed"), [("0644", "0644"), ("644", "644"), ("420", 420)])
def test_permissions_reach_cloud_init_in_a_form_that_it_reads_as_meant(typed, handed):
    [file] = read(f"write_files: [{{permissions: {typed}}}]").cloud["write_files"]
    assert file == {"permissions": handed}


def test_a_binary_file_arrives_whole():
    packed = base64.b64encode(gzip.compress(b"\0\xff")).decode()
    data = read(f"write_files:\n- encoding: gzip\n  content: !!binary {packed}")
    assert data.cloud["write_files"] == [{"encoding": "gz+b64", "content": packed}]


def test_a_list_given_twice_loses_nothing():
    data = read(f"runcmd: [a]\nssh_authorized_keys: |\n  {KEY} 1\n  {KEY} 2\nruncmd: [b]")
    assert data.cloud == {"runcmd": ["a", "b"], "ssh_authorized_keys": [f"{KEY} 1", f"{KEY} 2"]}
    assert data.problems == []


@pytest.mark.parametrize(
    ("text", "twice"),
    [
        ("twinbench: {run: pti}\ntwinbench: {power_off: true}", "twinbench"),
        ("twinbench:\n  erase_for_scratch: A\n  erase_for_scratch: B", "erase_for_scratch"),
    ],
)
def test_another_key_given_twice_is_told_and_not_guessed_at(text, twice):
    data = read(f"hostname: a\n{text}")
    assert (data.cloud, data.orders) == ({"hostname": "a"}, {})
    assert f"twinbench is ignored: '{twice}' is given twice" in data.problems[0]


def test_a_merged_mapping_may_be_overridden():
    data = read("users:\n- &a {name: a, shell: sh}\n- &b {<<: *a, name: b}\n- {<<: *b, name: c}")
    assert data.cloud["users"] == [{"name": name, "shell": "sh"} for name in "abc"]


def test_text_copied_from_a_web_page_reads_the_same():
    text = "twinbench:\n  run:\n    - pti\n  power_off: true\n"
    assert read(text.replace(" ", "\xa0")).orders == {"run": ["pti"], "power_off": True}


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("```yaml\nhostname: a\n```", "backticks"),
        ("twinbench:\n\trun: pti", "tabs"),
        ("hostname: a\n---\nfqdn: b", "one document"),
        ("network:\n  name: *eth", "single quotes"),
        ("runcmd: &a [*a]", "Shorten"),
        ("runcmd: [" + "a," * 10_001 + "]", "Shorten"),
        (f"runcmd: [&a {'x' * 200_000}{', *a' * 9}]", "Shorten"),
        (
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
            "Shorten",
        ),
    ],
    ids=lambda value: value[:20],
)
def test_a_file_that_cannot_be_used_gets_its_own_next_step(text, told):
    with pytest.raises(InputError) as caught:
        read(text)
    assert told in caught.value.hint


def test_the_wrong_file_does_not_flood_the_console():
    assert len(read("".join(f"key{n}: 1\n" for n in range(500))).problems) == 21


PIECES = [
    "runcmd: ",
    "write_files: ",
    "\n",
    "  ",
    "- ",
    "[",
    "]",
    "{",
    "}",
    ": ",
    "? ",
    "&a ",
    "*a",
]
TAGS = ["!!int ", "!!bool ", "!!set ", "!!binary ", "YQ==", "<<", "2026-01-02", "x", ", "]


@given(st.lists(st.sampled_from(PIECES + TAGS)).map("".join))
def test_whatever_is_accepted_can_be_handed_over(text):
    with contextlib.suppress(InputError):
        assert json.dumps(read(text).cloud, default=str)
