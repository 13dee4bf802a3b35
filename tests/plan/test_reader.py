import pytest
import tomlkit
from hypothesis import given, settings
from hypothesis import strategies as st

from twinbench.errors import PlanError
from twinbench.plan.arms import ArmTable
from twinbench.plan.model import Arm, Comparison, Cpu, Plan, Stop, WorkloadEntry
from twinbench.plan.reader import read_plan
from twinbench.text import printable

PLAN = '''\
title = "Coût de l'isolation"

[arms.off]
cmdline = "pti=off"

[arms.on]
cmdline = "pti=on"
kernel = "6.10"
memory = "2 GiB"
vcpus = 2
env = { THREADS = 4, FAST = true }
setup = """
true
"""

[[workloads]]
name = "varnish"
object_size = ["1k", "100k"]

[stop]
margin = "2 %"
max_time = "2h"
'''
WORKLOAD = 'workloads = ["syscall"]\n'
PAIR = WORKLOAD + "[arms.a]\n[arms.b]\n"


def refusal(text):
    with pytest.raises(PlanError) as caught:
        read_plan(text, "my.toml")
    assert caught.value.message.startswith("my.toml: ")
    return caught.value


def test_a_plan_is_read_into_numbers_and_comparisons():
    assert read_plan(PLAN, "my.toml") == Plan(
        source="my.toml",
        title="Coût de l'isolation",
        arms=(
            Arm(name="off", cmdline="pti=off"),
            Arm(
                name="on",
                cmdline="pti=on",
                kernel="6.10",
                memory=2 * 1024**3,
                vcpus=2,
                env={"THREADS": "4", "FAST": "true"},
                setup="true\n",
            ),
        ),
        workloads=(
            WorkloadEntry(
                key="workloads[1]", name="varnish", settings={"object_size": ["1k", "100k"]}
            ),
        ),
        comparisons=(Comparison(control="off", arm="on"),),
        stop=Stop(margin=0.02, max_time=7200),
    )


def test_a_plan_survives_storage_as_json():
    plan = read_plan(PLAN + "[arms.old]\ncpu = 'Nehalem,-pcid'", "my.toml")
    assert Plan.model_validate_json(plan.model_dump_json()) == plan


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_the_way_a_file_was_saved_changes_nothing(encoding, newline):
    saved = PLAN.replace("\n", newline).encode(encoding)
    assert read_plan(saved, "my.toml") == read_plan(PLAN, "my.toml")


@pytest.mark.parametrize("written", ["HVM", "hvm", "xen-hvm", "Xen HVM", "xen_hvm"])
def test_a_virtualization_type_has_several_spellings(written):
    assert read_plan(f'{PAIR}virt = "{written}"', "p").arm("b").virt == "xen-hvm"


def test_bare_metal_and_host_settings_are_read():
    arm = read_plan(PAIR + 'virt = "metal"\nhost_cmdline = "nosmt"', "p").arm("b")
    assert (arm.virt, arm.host_cmdline) == ("metal", "nosmt")


@pytest.mark.parametrize(
    ("written", "cpu"),
    [
        ('"Haswell-v4, +SSBD,-pcid"', Cpu(model="Haswell-v4", add=("ssbd",), mask=("pcid",))),
        ('"-pcid,-invpcid"', Cpu(mask=("pcid", "invpcid"))),
        ('{ model = "EPYC", add = "svm" }', Cpu(model="EPYC", add=("svm",))),
    ],
)
def test_a_cpu_is_text_or_a_table(written, cpu):
    assert read_plan(f"{PAIR}cpu = {written}", "p").arm("b").cpu == cpu


def test_a_folder_names_its_workload():
    plan = read_plan('[arms.a]\n[arms.b]\n[[workloads]]\npath = "jobs/mine/"', "p")
    assert plan.workloads[0].name == "mine"


@pytest.mark.parametrize(
    ("line", "key", "told"),
    [
        ('cmdlin = "x"', "cmdlin", "nearest valid choice is 'cmdline'"),
        ('virt = "xen-hmv"', "virt", "nearest valid choice is 'xen-hvm'"),
        ('memory = "2 GiBs"', "memory", "nearest valid choice is 'GiB'"),
        ("memory = 2048", "memory", "with its unit"),
        ("kernel = 6.10", "kernel", "6.10 reads as 6.1"),
        ("vcpus = 0", "vcpus", "greater than or equal to 1"),
        ("vcpus = true", "vcpus", "expected a number"),
        ('cmdline = ["a"]', "cmdline", "expected text"),
        ('cmdline = "a\\nb"', "cmdline", "U+000A"),
        ('xen_cmdline = "a\\u001b"', "xen_cmdline", "U+001B"),
        ("cmdline = 'a=\"b'", "cmdline", "left open"),
        (f'cmdline = "{"x" * 1025}"', "cmdline", "at most 1024"),
        ('cpu = "a<b/>"', "cpu", "not a CPU model"),
        ('cpu = { add = ["a,b"] }', "cpu.add[1]", "not a CPU feature"),
        ('cpu = "EPYC,pcid"', "cpu", "no + or -"),
        ('cpu = "+pcid,-pcid"', "cpu", "both added and masked"),
        ('cpu = { masks = ["pcid"] }', "cpu.masks", "nearest valid choice is 'mask'"),
        ('env = { "A B" = "1" }', "env.A B", "environment variable"),
        ('env = { TB_RATE = "1" }', "env.TB_RATE", "workload parameters"),
        ('image = ""', "image", "not a name or a path"),
        ('compare = [["a", "b"]]', "compare", "top of the file"),
    ],
)
def test_a_wrong_arm_key_is_named_with_the_fix(line, key, told):
    error = refusal(PAIR + line)
    assert error.key == f"arms.b.{key}"
    assert told in f"{error.problem} {error.hint}"


@pytest.mark.parametrize(
    ("text", "key", "told"),
    [
        ("", "arms", "at least two arms"),
        (WORKLOAD + "[arms.a]", "arms", "this has 1"),
        (PAIR + "[arm.c]", "arm", "nearest valid choice is 'arms'"),
        (PAIR + '[arms."[red]c"]', "arms.[red]c", "not a valid name"),
        (PAIR + "[arms.6.12]", "arms.6.12", '[arms."6.12"]'),
        (PAIR + "[stop]\nmax_round = 3", "stop.max_round", "'max_rounds'"),
        (PAIR + '[stop]\nmargin = "100%"', "stop.margin", "below 100%"),
        (PAIR + "[stop]\nmax_time = 0", "stop.max_time", "greater than 0"),
        ("[arms.a]\n[arms.b]", "workloads", "[[workloads]]"),
        ('[arms.a]\n[arms.b]\n[workloads]\nname = "x"', "workloads", "double brackets"),
        ('[arms.a]\n[arms.b]\n[[workloads]]\nnmae = "x"', "workloads[1].nmae", "'name'"),
        ('[arms.a]\n[arms.b]\n[[workloads]]\nrun = "x"', "workloads[1].name", "needs a name"),
        (PAIR + "memory = 2G", "line 4", "in quotes"),
        (PAIR + "cmdline = \u201cx\u201d", "line 4", "curly quotes"),
        (PAIR + "[arms.b]", "line 4", "each key once"),
        (PAIR + 'cmdline = "x', "line 4", "close every quote"),
    ],
)
def test_a_wrong_plan_is_named_with_the_fix(text, key, told):
    error = refusal(text)
    assert error.key == key
    assert told in f"{error.problem} {error.hint}"


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("#" * 300_000, "larger than 256 KiB"),
        ("a = " + "[" * 100_000, "nested too deeply"),
        ("a" + ".a" * 100_000 + " = 1", "nested too deeply"),
        ("a = " + "1" * 5000, "too many digits"),
        (WORKLOAD + "".join(f"[arms.a{n}]\n" for n in range(65)), "at most 64 arms"),
        (f"workloads = {['x'] * 257}\n[arms.a]\n[arms.b]", "at most 256 workloads"),
    ],
    ids=["size", "lists", "keys", "digits", "arms", "workloads"],
)
def test_a_plan_beyond_a_limit_is_refused(text, told):
    assert told in refusal(text).problem


def assert_read_or_refused_printably(text):
    try:
        plan = read_plan(text, "p")
        shown = " ".join([plan.title, *(arm.name + arm.cmdline for arm in plan.arms)])
    except PlanError as error:
        shown = f"{error.message} {error.hint}"
    assert shown == printable(shown)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.integers(0, len(PLAN)), st.integers(0, 9), st.binary(max_size=6))
def test_a_damaged_file_is_read_or_refused(start, length, junk):
    saved = PLAN.encode()
    assert_read_or_refused_printably(saved[:start] + junk + saved[start + length :])


KEYS = st.sampled_from([*ArmTable.model_fields, "name", "model", "add", "margin"]) | st.text("a.1")
VALUES = st.recursive(
    st.booleans() | st.integers() | st.floats() | st.dates() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=5,
)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(KEYS, VALUES)
def test_any_value_of_an_arm_key_is_read_or_refused(key, value):
    document = {"workloads": ["x"], "arms": {"a": {}, "b": {key: value}}}
    assert_read_or_refused_printably(tomlkit.dumps(document))


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.sampled_from(["title", "arms", "factors", "compare", "workloads", "stop"]), VALUES)
def test_any_value_of_a_plan_key_is_read_or_refused(key, value):
    document = {"workloads": ["x"], "arms": {"a": {}, "b": {}}, key: value}
    assert_read_or_refused_printably(tomlkit.dumps(document))
