import pytest

from twinbench.errors import PlanError
from twinbench.plan.reader import read_plan


def arm(line):
    return read_plan(f'workloads = ["syscall"]\n[arms.a]\n[arms.b]\n{line}', "p.toml").arm("b")


@pytest.mark.parametrize(
    "line",
    [
        'sysctl = { "vm.swappiness" = 1, "net.ipv4.tcp_rmem" = "4  8\t16" }',
        'sysctl.vm.swappiness = true\nsysctl.net.ipv4.tcp_rmem = "4 8 16"',
        'sysctl = "vm.swappiness = 1, net/ipv4/tcp_rmem=4 8 16"',
        'sysctl = """\n# as in sysctl.conf\nvm.swappiness = 1\n\nnet.ipv4.tcp_rmem = 4 8 16\n"""',
        'sysctl = "vm.swappiness=1 net.ipv4.tcp_rmem=4 8 16"',
        'sysctl = ["/proc/sys/vm/swappiness=1", "net.ipv4.tcp_rmem = 4 8 16"]',
    ],
)
def test_sysctls_read_the_same_however_they_are_written(line):
    assert arm(line).sysctl == {"vm.swappiness": "1", "net.ipv4.tcp_rmem": "4 8 16"}


@pytest.mark.parametrize(
    ("value", "size"), [("true", 2 << 20), ('"2 MB"', 2 << 20), ('"1g"', 1 << 30), ("false", None)]
)
def test_huge_pages_are_a_switch_or_a_size(value, size):
    assert arm(f"hugepages = {value}").hugepages == size


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('sysctl = { "../../etc/passwd" = 1 }', "not the name of a sysctl"),
        ('sysctl = "vm.swappiness"', "gives no value"),
        ('sysctl = { "vm.swappiness" = 1.5 }', "whole number or a line"),
        ('sysctl = "vm.swappiness=1, vm/swappiness=2"', "set twice"),
        ("hugepages = 512", "not a size of huge page"),
        ('devices = "virtio"', "unknown kind of devices"),
        ("threads = 0", "out of range"),
    ],
)
def test_a_mistake_is_named(line, said):
    with pytest.raises(PlanError, match=said):
        arm(line)
