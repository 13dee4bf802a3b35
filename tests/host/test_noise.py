import time

import pytest

from twinbench.host import noise

CPUS = "sys/devices/system/cpu"


def find(host):
    return {found.name: found for found in noise.find_noise(host.root)}


def test_sources_that_the_host_lacks_are_left_out(host):
    assert list(find(host)) == ["virtual machine"]


@pytest.mark.parametrize(
    ("name", "file", "quiet", "noisy", "at_fault"),
    [
        (
            "governor",
            f"{CPUS}/cpu1/cpufreq/scaling_governor",
            "performance",
            "ondemand",
            "ondemand",
        ),
        ("turbo", f"{CPUS}/intel_pstate/no_turbo", 1, 0, "is on"),
        ("turbo", f"{CPUS}/cpufreq/boost", 0, 1, "is on"),
        ("smt", f"{CPUS}/smt/active", 0, 1, "is on"),
        ("page merging", "sys/kernel/mm/ksm/run", 2, 1, "guests are exempt"),
        ("load", "proc/loadavg", "0.10 9 9 1/90 7", "2.75 0 0 3/90 7", "2.75 on 4 CPUs"),
        ("power profile", "sys/firmware/acpi/platform_profile", "balanced", "quiet", "quiet"),
        ("thermal throttling", f"{CPUS}/cpu0/thermal_throttle/core_throttle_count", 0, 17, "17"),
        ("virtual machine", "proc/cpuinfo", "flags : fpu", "flags : hypervisor", "a virtual"),
    ],
)
def test_a_noisy_source_gives_what_is_at_fault_and_advice(host, name, file, quiet, noisy, at_fault):
    host.write(file, quiet)
    found = find(host)[name]
    assert found.level == "ok" and not found.advice
    host.write(file, noisy)
    found = find(host)[name]
    assert found.level == "warning" and found.advice
    assert at_fault in found.state


def test_only_swapping_that_goes_on_now_is_noise(host, monkeypatch):
    host.write("proc/vmstat", "pswpin 900\npswpout 100")
    assert find(host)["swap"].level == "ok"
    monkeypatch.setattr(
        time, "sleep", lambda _: host.write("proc/vmstat", "pswpin 905\npswpout 107")
    )
    found = find(host)["swap"]
    assert found.level == "warning" and "12 pages" in found.state


def test_a_laptop_that_saves_power_gets_a_warning_for_each_way(host):
    host.add_battery("Discharging", capacity=41)
    host.write("sys/firmware/acpi/platform_profile", "low-power")
    battery, profile = noise.find_power_saving(host.root).values()
    assert battery.startswith("This host is on battery, at 41%. Plug it in")
    assert "low-power" in profile


def test_a_laptop_on_mains_with_a_draining_mouse_gets_no_warning(host):
    host.add_battery("Not charging")
    host.add_battery("Discharging", name="mouse", scope="Device")
    assert noise.find_power_saving(host.root) == {}


def test_the_throttle_count_grows_with_any_core_or_package(host):
    assert noise.throttle_count(host.root) is None
    host.write_cpu("cpu0/thermal_throttle/core_throttle_count", 2)
    before = noise.throttle_count(host.root)
    host.write_cpu("cpu5/thermal_throttle/package_throttle_count", 1)
    assert noise.throttle_count(host.root) > before
