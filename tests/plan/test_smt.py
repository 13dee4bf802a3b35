import pytest

from twinbench.plan.host_settings import HostSettings
from twinbench.plan.model import Arm


def smt_off(on_xen=False, **keys):
    return HostSettings.of(Arm(name="a", **keys), on_xen).smt_off


@pytest.mark.parametrize(
    "words",
    [
        "nosmt",
        "quiet nosmt=force",
        "mitigations=auto,nosmt",
        "mitigations=auto,nosmt,no_guest_host",
        "mds=full,nosmt",
        'mds="full,nosmt"',
        "tsx-async-abort=full,nosmt",
        "mmio_stale_data=full,nosmt",
        "retbleed=auto,nosmt",
        "retbleed=nosmt,ibpb",
        "l1tf=full",
        "l1tf=full,force",
        "l1tf=flush,nosmt",
        "l1tf=off l1tf=full",
        "l1tf=full l1tf=nonsense",
        "mds=full,nosmt mds=full",
        "mitigations=auto,nosmt mitigations=auto",
        "nosmt mitigations=off",
    ],
)
def test_every_spelling_of_linux_counts_as_smt_off(words):
    assert smt_off(host_cmdline=words)
    assert smt_off(virt="metal", cmdline=words)
    assert not smt_off(cmdline=words), "a guest's words leave the host's threads alone"
    assert not smt_off(host_cmdline=words, on_xen=True), "and so do dom0's"


@pytest.mark.parametrize(
    "words",
    [
        "",
        "l1tf=flush",
        "l1tf=flush,nowarn",
        "mds=full",
        "mds=nosmt",
        "l1tf=full l1tf=flush",
        "mitigations=auto,nosmt mitigations=off",
        "mitigations=auto,nosmt,no_cross_thread",
        "hostname=nosmt",
        "nosmtp",
        'note="with nosmt on"',
        "quiet -- nosmt",
        "smt=0",
    ],
)
def test_other_words_of_linux_do_not(words):
    assert not smt_off(host_cmdline=words)


@pytest.mark.parametrize(
    ("words", "off"),
    [
        *((f"smt={value}", True) for value in ("0", "off", "false", "no", "disable")),
        ("no-smt", True),
        ("smt=1 no-smt", True),
        ("smt=0 smt=maybe", True),
        ("smt=0 smt", False),
        ("no-smt=off", False),
        ("smt=on", False),
        ("nosmt", False),
        ("sched_smt_power_savings=0", False),
    ],
)
def test_xens_spellings_count_where_the_host_is_xen(words, off):
    assert smt_off(virt="xen-pv", xen_cmdline=words, on_xen=True) == off
    assert not smt_off(virt="xen-pv", xen_cmdline=words)
