from typing import Literal

import pytest
from pydantic import create_model

from twinbench.plan import typed
from twinbench.plan.arms import ArmTable
from twinbench.plan.schema import Mistake
from twinbench.plan.typed import list_choices, list_keys, read_arm, read_key


@pytest.mark.parametrize(
    ("key", "text", "written"),
    [
        ("kernel", "6.10", "6.10"),
        ("cmdline", " pti=off nopcid ", "pti=off nopcid"),
        ("vcpus", "2", 2),
        ("memory", "2 GiB", "2 GiB"),
        ("hugepages", "false", False),
        ("copies", "fill", "fill"),
        ("hash_key", "0" * 80, "0" * 80),
        ("setup", "true", "true"),
        ("setup", "[ -d /x ] || mkdir /x", "[ -d /x ] || mkdir /x"),
        ("cpu", "-pcid,-invpcid", "-pcid,-invpcid"),
        ("cpu", '{ mask = ["smap"] }', {"mask": ["smap"]}),
        ("sysctl", "vm.swappiness=1 kernel.sem=1 2 3 4", "vm.swappiness=1 kernel.sem=1 2 3 4"),
        ("sysctl", '["vm.swappiness=1"]', ["vm.swappiness=1"]),
        ("env", "V=1.10", {"V": "1.10"}),
        ("env", "A=1 b=2, C=3,D=", {"A": "1", "b": "2", "C": "3", "D": ""}),
        ("env", "OPTS=-Xmx1g -Dmode=fast", {"OPTS": "-Xmx1g -Dmode=fast"}),
        ("env", "GODEBUG=a=1,b=2", {"GODEBUG": "a=1,b=2"}),
        ("env", """A="x B=1" C='y'""", {"A": "x B=1", "C": "y"}),
        ("env", 'J={"a": "b"}', {"J": '{"a": "b"}'}),
        ("neighbours", "compute", "compute"),
        ("neighbours", "name=fio copies=3", {"name": "fio", "copies": "3"}),
        ("optional", "true", True),
        ("scales", "smoke,full", ["smoke", "full"]),
    ],
)
def test_a_value_is_read_as_its_key_needs(key, text, written):
    assert read_arm(key, text) == {key: written}


@pytest.mark.parametrize("key", ArmTable.model_fields)
def test_an_empty_value_is_the_default(key):
    assert read_arm(read_key(key), " ") == {}


@pytest.mark.parametrize(
    ("key", "text", "told"),
    [
        ("vcpus", "1.5", "whole number"),
        ("vcpus", "true", "expected a number"),
        ("memory", "512", '"512M"'),
        ("env", "THREADS", "NAME=VALUE"),
        ("env", "A=1 A=2", "twice"),
        ("env", "{ A = }", "TOML"),
        ("sysctl", "vm.swappiness", "gives no value"),
        ("neighbours", "name=fio copies=0", "number of guests"),
    ],
)
def test_a_wrong_value_says_what_to_type(key, text, told):
    with pytest.raises(Mistake) as raised:
        read_arm(key, text)
    assert told in f"{raised.value} {raised.value.hint}"


def test_a_key_may_have_capitals_and_hyphens():
    assert read_key("Host-Cmdline") == "host_cmdline"


def test_a_new_key_of_the_schema_needs_no_other_change(monkeypatch):
    fields = {"colour": (Literal["red", "blue"] | None, None), "ports": (tuple[int, ...], ())}
    monkeypatch.setattr(typed, "ArmTable", create_model("Later", __base__=ArmTable, **fields))
    assert ("colour" in list_keys(), list_choices("colour")) == (True, ["red", "blue"])
    assert read_arm("ports", "[80, 443]") == {"ports": [80, 443]}
    with pytest.raises(Mistake):
        read_arm("colour", "green")
