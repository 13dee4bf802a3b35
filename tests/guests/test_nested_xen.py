import csv

import pytest

from tests.guests.results import assert_all_measured, by_arm, primary

pytestmark = [pytest.mark.guests, pytest.mark.timeout(1800)]


def test_pv_guests_run_under_a_xen_of_their_own(twinbench):
    result = twinbench.run(
        """
        arms.off = {virt = "xen-pv", xen_cmdline = "xpti=false"}
        arms.on = {virt = "xen-pv", xen_cmdline = "xpti=true"}
        workloads = [{name = "syscall", trials = 4}]
        """
    )

    assert_all_measured(result)
    assert result["nested"]
    assert by_arm(result, "virt") == {"off": "xen-pv", "on": "xen-pv"}
    assert "xpti=true" in by_arm(result, "checked")["on"]


def test_pti_under_pv_is_refused_and_points_to_xpti(twinbench):
    plan = """
    arms.off = {virt = "xen-pv", cmdline = "pti=off"}
    arms.on = {virt = "xen-pv", cmdline = "pti=on"}
    workloads = ["syscall"]
    """
    finished = twinbench("run", twinbench.plan(plan))

    assert finished.returncode == 2
    assert "xpti" in finished.stderr


@pytest.mark.slow
def test_every_type_reports_itself_and_has_a_network_and_a_disk(twinbench):
    result = twinbench.run(
        """
        arms = {pv.virt = "xen-pv", pvh.virt = "xen-pvh", hvm.virt = "xen-hvm"}
        [[workloads]]
        name = "disk-and-link"
        run = 'df "$TB_SCRATCH" | grep xvdh && busybox ping -c 1 -w 30 "$TB_DRIVER_ADDRESS"'
        backend.prepare = "true"
        disk = "16M"
        trials = 2
        warmup = 0
        """
    )

    assert_all_measured(result)
    assert by_arm(result, "virt") == {"pv": "xen-pv", "pvh": "xen-pvh", "hvm": "xen-hvm"}
    assert len(primary(result)) == 2


@pytest.mark.slow
def test_an_hvm_guest_uses_emulated_devices_and_its_dom0s_load_is_measured(twinbench):
    result = twinbench.run(
        """
        arms.pv = {virt = "xen-pv", memory = "512M"}
        arms.ide = {virt = "xen-hvm", memory = "512M", devices = "emulated"}
        [[workloads]]
        name = "ping"
        run = 'busybox ping -c 3 -w 30 "$TB_ARM_ADDRESS"'
        on = "driver"
        trials = 2
        warmup = 0
        """
    )
    assert_all_measured(result)
    assert "devices=emulated" in by_arm(result, "checked")["ide"]
    trials = csv.DictReader(twinbench("report", "last", "--format", "csv").stdout.splitlines())
    assert {0 < float(trial["dom0_load"]) <= 1 for trial in trials} == {True}
