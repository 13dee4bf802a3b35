import os

import pytest

from twinbench.errors import TwinbenchError
from twinbench.host import facts
from twinbench.model.host import HostFacts


def test_facts_are_read_from_the_kernels_files(host):
    host.write("proc/sys/kernel/hostname", "rack7")
    host.write("proc/sys/kernel/osrelease", "6.12.1")
    host.write("proc/sys/kernel/random/boot_id", "0a-1b")
    host.write("proc/cmdline", "ro quiet")
    host.write("sys/module/kvm/parameters/halt_poll_ns", 200000)
    host.write_cpu("smt/active", 1)
    host.write_cpu("cpu0/cpufreq/scaling_governor", "powersave")
    host.write_cpu("cpu1/cpufreq/scaling_governor", "performance")
    host.write_cpu("vulnerabilities/meltdown", "Mitigation: PTI")
    host.write("proc/1/status", "Cpus_allowed_list:\t0")
    host.write("proc/irq/default_smp_affinity", "1")
    host.write_cpu("isolated", "2-3")
    host.write_cpu("nohz_full", "         (null)")
    assert facts.read_facts(host.root).model_dump(exclude={"cpu_flags"}) == {
        "hostname": "rack7",
        "kernel": "6.12.1",
        "cmdline": "ro quiet",
        "boot_id": "0a-1b",
        "cpu_model": "Made-up CPU: 3 GHz",
        "microcode": "0xf4",
        "cpus": 4,
        "memory": 8000 * 1024,
        "smt": True,
        "governor": "performance,powersave",
        "halt_poll_ns": 200000,
        "isolated": (2, 3),
        "virtualized": False,
        "vulnerabilities": {"meltdown": "Mitigation: PTI"},
        "housekeeping": {
            "service_cpus": "0",
            "interrupt_mask": "1",
            "worker_mask": None,
            "timers": None,
        },
    }


def test_what_the_kernel_does_not_offer_is_none(host):
    read = facts.read_facts(host.root).model_dump()
    assert (read["smt"], read["governor"], read["halt_poll_ns"]) == (None, None, None)
    assert read["vulnerabilities"] == {}


def test_the_real_hosts_facts_survive_json():
    read = facts.read_facts()
    assert HostFacts.model_validate_json(read.model_dump_json()) == read
    assert read.kernel == os.uname().release


def test_a_guest_is_virtualized_but_xens_dom0_is_not(host):
    host.set_flags("hypervisor")
    assert facts.is_virtualized(host.root)
    host.write("proc/xen/capabilities", "control_d")
    assert not facts.is_virtualized(host.root)


def test_available_memory_counts_what_can_be_reclaimed(host):
    assert facts.available_memory(host.root) == 5000 * 1024


def test_a_missing_proc_is_a_clear_error(tmp_path):
    with pytest.raises(TwinbenchError, match="MemAvailable"):
        facts.available_memory(tmp_path)


def test_intels_small_cores_come_from_the_kernels_lists(host):
    host.write("sys/devices/cpu_atom/cpus", "4-6")
    host.write("sys/devices/cpu_lowpower/cpus", "8")
    assert facts.efficiency_cpus(host.root) == {4, 5, 6, 8}


@pytest.mark.parametrize(
    ("megahertz", "small"),
    [([5100, 5100, 3300, 3300], {2, 3}), ([5300, 5100, 5100, 4900], set()), ([], set())],
)
def test_only_a_much_lower_top_speed_marks_a_small_core(host, megahertz, small):
    for cpu, speed in enumerate(megahertz):
        host.write_cpu(f"cpu{cpu}/cpufreq/cpuinfo_max_freq", speed * 1000)
    assert facts.efficiency_cpus(host.root) == small
