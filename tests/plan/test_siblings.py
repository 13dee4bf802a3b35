import pytest

from twinbench.plan.model import Arm
from twinbench.plan.siblings import differ_in_smt


@pytest.mark.parametrize(
    ("both", "one", "differs"),
    [
        ({}, {"host_cmdline": "nosmt"}, True),
        ({"virt": "metal"}, {"cmdline": "mitigations=auto,nosmt"}, True),
        ({}, {"threads": 2}, True),
        ({}, {"threads": 1}, False),
        ({"threads": 2}, {"cmdline": "nosmt"}, True),
        ({"threads": 1}, {"cmdline": "nosmt"}, False),
        ({"host_cmdline": "nosmt"}, {"cmdline": "pti=on"}, False),
        ({"virt": "xen-pv"}, {"xen_cmdline": "smt=0"}, False),  # a nested Xen's
    ],
)
def test_arms_differ_in_smt_on_the_host_or_in_the_guest(both, one, differs):
    control, arm = Arm(name="a", **both), Arm(name="b", **both | one)
    assert differ_in_smt(control, arm, on_xen=False) == differs


def test_on_a_xen_host_it_is_xen_that_switches_smt_off():
    assert differ_in_smt(Arm(name="a"), Arm(name="b", xen_cmdline="smt=0"), on_xen=True)
