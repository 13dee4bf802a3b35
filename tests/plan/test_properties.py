"""Whole plans drawn at random: spelling changes nothing, and what is accepted can be stored."""

import pytest
import tomlkit
from hypothesis import given
from hypothesis import strategies as st

from twinbench.errors import PlanError
from twinbench.plan.model import Plan
from twinbench.plan.reader import read_plan
from twinbench.text import printable
from twinbench.workloads.definition import ENTRY_KEYS, Definition, TrialTable
from twinbench.workloads.expansion import expand
from twinbench.workloads.points import Point

KEYS = st.sampled_from(
    [*ENTRY_KEYS, *Definition.model_fields, *TrialTable.model_fields, "files", "a"]
)
SCALARS = st.booleans() | st.integers() | st.floats() | st.dates() | st.text("a1k%/.~ \n\0\x1b")
VALUES = SCALARS | st.lists(SCALARS, max_size=2) | st.dictionaries(KEYS, SCALARS, max_size=2)
KINDS = st.sampled_from(["int", "number", "size", "duration", "rate", "bool", "text"])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("plan")


@given(
    gibibytes=st.integers(1, 64),
    size=st.sampled_from([("G", 1), (" GiB", 1), ("gb", 1), ("M", 1024), ("\u00a0MiB", 1024)]),
    margin=st.integers(1, 99),
    sign=st.sampled_from(["%", " %", "\u202f%", ""]),
    virt=st.sampled_from(["hvm", "HVM", "xen-hvm", "Xen HVM", "XEN_HVM"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be"]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_any_mix_of_spellings_reads_the_same(
    gibibytes, size, margin, sign, virt, encoding, newline
):
    lines = ['workloads = ["x"]', f'stop.margin = "{margin}{sign}"', "[arms.a]", '[arms."é b"]']
    lines += [f'memory = "{gibibytes * size[1]}{size[0]}"', f'virt = "{virt}"']
    plan = read_plan(newline.join(lines).encode(encoding), "my.toml")
    arm = plan.arm("é b")
    assert (arm.memory, arm.virt, plan.stop.margin) == (gibibytes << 30, "xen-hvm", margin / 100)


def assert_stored_whole_or_refused(entry, folder):
    text = tomlkit.dumps(
        {"arms": {"a": {}, "b": {}}, "workloads": [{"name": "j", "run": "x"} | entry]}
    )
    try:
        plan = read_plan(text, "my.toml")
        points = expand(plan, folder, "smoke").points
    except PlanError as error:
        shown = f"{error.message} {error.hint}"
        assert shown == printable(shown)
        return
    assert Plan.model_validate_json(plan.model_dump_json()) == plan
    assert tuple(Point.model_validate_json(each.model_dump_json()) for each in points) == points


@given(KEYS, VALUES)
def test_any_value_of_a_workloads_key_is_stored_whole_or_refused(folder, key, value):
    assert_stored_whole_or_refused({key: value}, folder)


@given(KINDS, VALUES)
def test_any_value_of_a_parameter_is_stored_whole_or_refused(folder, kind, value):
    entry = {"params": {"a": {"kind": kind, "default": 1}}, "a": value}
    assert_stored_whole_or_refused(entry, folder)
