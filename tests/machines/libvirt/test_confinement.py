"""What AppArmor and SELinux let a guest's QEMU open."""

import re
import subprocess
import time
import uuid
from pathlib import Path

import pytest

from twinbench.machines.libvirt.domain_xml import domain_xml
from twinbench.machines.libvirt.volumes import pool_folder

HELPER = Path("/usr/lib/libvirt/virt-aa-helper")


@pytest.mark.skipif(not HELPER.exists(), reason="needs libvirt's AppArmor helper")
@pytest.mark.parametrize("kind", [{}, {"virt": "xen-hvm", "bench": {"nested": True}}])
def test_apparmors_profile_has_every_file_that_qemu_is_given(started, kind):
    name, folder = uuid.uuid4(), pool_folder("qemu:///system")
    xml = domain_xml(started(disk=1 << 20, **kind)[1]).replace("/pool", folder)
    xml = xml.replace("</name>", f"</name><uuid>{name}</uuid>", 1)
    command = [HELPER, "--dryrun", "--create", "--uuid", f"libvirt-{name}"]
    done = subprocess.run(command, input=xml, text=True, capture_output=True, check=True)

    allowed = dict(re.findall(r'^  "(.*)" (\w+),$', done.stderr, re.MULTILINE))
    given = set(re.findall(rf"{folder}/[\w.-]+", xml))
    assert len(given) >= 6
    assert {file: "w" in allowed[str(Path(file).resolve())] for file in given} == {
        file: bool(re.search(r"/tb-\w+\.(qcow2|raw)$", file)) for file in given
    }


def test_under_selinux_a_guest_is_gone_before_the_next_one_opens_its_kernel(started):
    guest, _ = started()
    gone = []
    guest.allocation = guest.allocation._replace(cards=())
    guest.context.pool.relabels = True
    guest._cleanup.callback(lambda: (time.sleep(0.1), gone.append(True)))
    guest.stop()
    assert gone
