"""The exported image, on the devices that QEMU shares with other platforms."""

import tarfile

import pytest

from tests.rig.machine import boot_rig
from tests.ssh_machines.servers import switch_on
from tests.support.ova import assert_ova_is_accepted

pytestmark = [pytest.mark.guests, pytest.mark.slow, pytest.mark.timeout(3600)]

VMWARE = (
    *("-device", "pvscsi,id=scsi", "-device", "scsi-hd,bus=scsi.0,drive=root,bootindex=0"),
    *("-device", "vmxnet3,netdev=net"),
)
NITRO = (
    *("-device", "nvme,drive=root,serial=vol0,bootindex=0", "-device", "e1000e,netdev=net"),
    *("-smbios", "type=1,manufacturer=Amazon EC2,product=m7i.large"),
)
# xl would lend the disk to dom0 for pygrub, which the rig's hotplug script cannot do.
BOOT_UNDER_XEN = """
set -e
ip link add link0 up type bridge && ip address add 192.0.2.1/24 dev link0
printf '%s\\n' 'start 192.0.2.7' 'end 192.0.2.7' 'interface link0' 'option subnet 255.255.255.0' \\
    'lease_file /dev/null' > /run/dhcp.conf
busybox udhcpd /run/dhcp.conf
scripts=/run/payload/boot/xen
/usr/lib/xen-*/bin/pygrub -q --output-format=simple --output-directory=/run /dev/vde > /run/chosen
sed -En 's/^args/extra/; s/^(\\w+) (.*)/\\1="\\2"/p' /run/chosen > /run/own.cfg
/usr/lib/xen-*/bin/xl create /run/own.cfg 'name="own"; type="pv"; memory=768' \\
    "disk=['vdev=xvda,script=$scripts/attach-disk,target=/dev/vde']" \\
    "vif=['script=$scripts/attach-link']"
until busybox nc -w 20 192.0.2.7 22 < /dev/null | grep SSH-; do sleep 10; done
"""


def test_the_ova_is_accepted_and_boots_on_vmwares_devices(export, key, tmp_path):
    assert_ova_is_accepted(export("ova"))
    with tarfile.open(export("ova")) as archive:
        archive.extract("twinbench.vmdk", tmp_path)
    with switch_on(
        tmp_path, tmp_path / "twinbench.vmdk", key, devices=VMWARE, kind="vmdk"
    ) as server:
        server.wait_until_up()
        assert {"vmw_pvscsi", "vmxnet3"} <= set(server.ssh("lsmod").split())
        assert server.ssh("systemctl is-system-running") == "running"
        fingerprint = server.ssh("ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key.pub").split()[1]
        assert fingerprint in server.ssh("cat /etc/issue")
        assert "169.254" not in server.ssh("cat /var/log/cloud-init.log")


def test_the_vhdx_boots_by_uefi_from_nvme_and_its_instance_type_is_read(
    twinbench, export, key, tmp_path
):
    with switch_on(
        tmp_path, export("vhdx"), key, devices=NITRO, firmware="uefi", kind="vhdx"
    ) as server:
        server.wait_until_up()
        twinbench("doctor", "--connect", server.uri, "--save", "host.json")
    assert '"instance_type": "m7i.large"' in (tmp_path / "host.json").read_text()
    assert "REBOOTS" in twinbench("check", "demo", "--host", "host.json").stdout


def test_it_boots_as_a_pv_guest_of_xen(installed, tmp_path):
    disk = (
        "-drive",
        f"file={installed},if=none,id=own,snapshot=on",
        "-device",
        "virtio-blk-pci,drive=own,addr=10",
    )
    with boot_rig(tmp_path, "xen", disk) as rig:
        assert "SSH-2.0" in rig.shell(BOOT_UNDER_XEN, 900)
