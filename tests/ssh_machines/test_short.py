"""One run on a machine, for `make test`. The guests' image has GRUB and sshd, and so is one."""

import pytest

from tests.guests.results import assert_all_measured, by_arm, primary
from tests.ssh_machines.plans import BRIEF, PTI, run_on
from tests.ssh_machines.servers import switch_on
from twinbench.build.definition import find_definition
from twinbench.build.image import build_image
from twinbench.process import run_program

pytestmark = [pytest.mark.guests, pytest.mark.timeout(1800)]


def make_disk(work, key):
    """With its keys in place, since cloud-init would double each boot."""
    image = build_image(find_definition("base"), lambda _: None)
    run_program(["qemu-img", "convert", "-O", "raw", image.disk, work / "base.raw"])
    steps = [
        "mkdir /root/.ssh",
        f"write {key}.pub /root/.ssh/authorized_keys",
        f"write {key} /etc/ssh/ssh_host_ed25519_key",
        f"write {key}.pub /etc/cloud/cloud-init.disabled",
    ]
    for step in steps:
        run_program(["debugfs", "-w", "-R", step, f"{work}/base.raw?offset={1 << 20}"])
    return work / "base.raw"


def test_arms_take_turns_by_reboot_and_the_machine_ends_as_it_began(twinbench, key, tmp_path):
    with switch_on(tmp_path, make_disk(tmp_path, key), key, kind="raw") as server:
        server.wait_until_up()
        before = server.fingerprint()
        result = run_on(twinbench, server, BRIEF + PTI)
        assert server.fingerprint() == before

    assert_all_measured(result)
    assert by_arm(result, "checked")["on"].count("pti=on") == 1
    assert primary(result)[0]["change_pct"] > 50
    assert (result["interleaved"], result["emulated"], result["nested"]) == ("boot", True, False)
