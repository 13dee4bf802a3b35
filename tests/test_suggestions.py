import pytest

from twinbench.errors import InputError
from twinbench.plan.reader import read_plan
from twinbench.plan.units import parse_duration, parse_size
from twinbench.text import nearest, suggest

VIRTS = ["qemu", "kvm", "xen-pv", "xen-pvh", "xen-hvm", "metal"]


@pytest.mark.parametrize(
    ("word", "choices", "meant"),
    [
        ("xen-phv", VIRTS, "xen-pvh"),
        ("xen_pv", VIRTS, "xen-pv"),
        ("METL", VIRTS, "metal"),
        ("of", ["on", "off"], "off"),
        ("flase", ["true", "false"], "false"),
        ("hihger", ["higher", "lower"], "higher"),
        ("high", ["higher", "lower"], "higher"),
        ("poweroff", ["power_off", "run"], "power_off"),
        ("rounds", ["max_rounds", "max_time"], "max_rounds"),
        ("mem", ["memory", "vcpus"], "memory"),
        ("iperf", ["iperf3", "fio"], "iperf3"),
        ("nopit", ["nopti", "pti"], "nopti"),
        ("onpti", ["nopti", "pti"], None),
        ("auto,nosmtt", ["auto", "auto,nosmt"], "auto,nosmt"),
        ("mitigatons", ["mitigations", "host-mitigations"], "mitigations"),
        ("descripton", ["description"], "description"),
        ("escription", ["description"], "description"),
        ("latency_p9", ["latency_p99"], None),
        ("firecracker", VIRTS, None),
        ("xen", VIRTS, None),
        ("xen-kvm", VIRTS, None),
        ("", VIRTS, None),
        ("on", ["off", "auto", "auto,nosmt"], None),
        ("none", ["on", "auto"], None),
        ("cut", ["cat", "cot"], None),
    ],
)
def test_only_a_slip_gets_a_suggestion(word, choices, meant):
    assert nearest(word, choices) == meant


@pytest.mark.parametrize(
    "pair",
    [
        "mitigations=on mitigations=off",
        "poweron power_off",
        "nopti pti",
        "no-redact redact",
        "nospectre_v2 spectre_v2",
        "noptii pti",
        "auto,smt auto,nosmt",
        "smt-off smt",
        "unsafe safe",
        "async sync",
        "invalid valid",
        "decompress compress",
        "higher_is_better lower_is_better",
        "minrounds max_rounds",
        "mni_rounds max_rounds",
        "cache=true cache=false",
        "enable disable",
        "enable_root disable_root",
        "fail-if-better fail-if-worse",
        "randread randwrite",
        "xen-pv xen-pvh",
        "pv pvh",
        "6.1 6.12",
        "spectre_v1 spectre_v2",
        "128k 128m",
        "arm-a arm-b",
        "max_size max_time",
    ],
)
@pytest.mark.parametrize("cutoff", [0, 0.65])
def test_a_word_is_never_answered_with_one_of_another_meaning(pair, cutoff):
    one, other = pair.split()
    assert (nearest(one, [other], cutoff), nearest(other, [one], cutoff)) == (None, None)


def test_with_none_near_the_choices_are_listed():
    assert suggest("up", ["higher", "lower"]) == "Choose from: higher, lower."
    with pytest.raises(InputError) as caught:
        read_plan('workloads = ["syscall"]\n[arms.a]\n[arms.b]\nvirt = "firecracker"', "plan")
    assert caught.value.hint.startswith("Choose from: ")


@pytest.mark.parametrize(
    ("parse", "value"),
    [
        (parse_size, "2 PB"),
        (parse_size, "100 Mbit"),
        (parse_size, "2 gigabytes"),
        (parse_duration, "2 months"),
        (parse_duration, "5 centiseconds"),
    ],
)
def test_a_unit_of_another_magnitude_is_not_suggested(parse, value):
    with pytest.raises(InputError) as caught:
        parse(value)
    assert caught.value.hint.startswith("Write a ")


def test_small_units_of_time_may_be_spelt_out():
    assert [parse_duration(each) for each in ("5 milliseconds", "5 usec")] == [5e-3, 5e-6]
