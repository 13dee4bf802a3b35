"""Other ways to boot and to log in than the image's own."""

import tarfile

import pytest

from tests.guests.results import assert_all_measured
from tests.ssh_machines.plans import BRIEF, PTI, run_on
from twinbench.build import rootfs

pytestmark = [pytest.mark.guests, pytest.mark.slow, pytest.mark.timeout(3600)]

PACKAGES = "sudo", "systemd-boot-efi", "systemd-boot-tools"
ADD_OPERATOR = """
useradd --create-home operator1 && cp -r /root/.ssh /home/operator1
chown -R operator1 /home/operator1 && echo 'operator1 ALL=NOPASSWD: ALL' > /etc/sudoers.d/operator1
"""
USE_SYSTEMD_BOOT = """
set -e
sed -i s/nofail/x-systemd.device-timeout=900/ /etc/fstab  # emulated, udev can take over 90 s
rm -r /boot/efi/EFI && bootctl install && cp /boot/vmlinuz-* /boot/efi/linux
cp /boot/initrd.img-* /boot/efi/initrd
printf '%s\\n' 'linux /linux' 'initrd /initrd' "options $(cut -d' ' -f2- /proc/cmdline)" \\
    > /boot/efi/loader/entries/own.conf
"""


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    """Debian's, as one tar file: the machines have no way out."""
    work = tmp_path_factory.mktemp("packages")
    (work / "build/rootfs").mkdir(parents=True)
    script = f"mkdir /debs; cd /debs; apt-get download {' '.join(PACKAGES)}; tar -cf /debs.tar ."
    (work / "build/rootfs/customize.sh").write_text(script)
    rootfs.install_debian(["tar"], work, lambda _: None)
    with tarfile.open(work / "rootfs.tar") as root:
        return root.extractfile("./debs.tar").read()


def test_systemd_boot_by_sudo(twinbench, start, packages):
    server = start("rack1", disk="installed", firmware="uefi")
    server.wait_until_up()
    server.ssh("cd /tmp && tar -x && dpkg --force-depends --install *.deb", given=packages)
    server.ssh(ADD_OPERATOR + USE_SYSTEMD_BOOT)
    server.reboot()
    before = server.fingerprint()
    server.lend_image()
    result = run_on(twinbench, server.uri_for("operator1"), BRIEF + PTI)

    assert_all_measured(result)
    assert result["host"]["machines"][0]["platform"]["boot_loader"] == "systemd-boot"
    assert server.fingerprint() == before


def test_secure_boot_takes_another_command_line_and_no_other_kernel(twinbench, start):
    server = start("rack1", disk="installed", firmware="secure boot")
    server.wait_until_up()
    before = server.fingerprint()
    refused = twinbench("check", "kernel-versions", "--connect", server.uri)
    result = run_on(twinbench, server.lend_image(), BRIEF + PTI)

    assert refused.returncode == 2 and "has Secure Boot on" in refused.stderr
    assert_all_measured(result)
    assert server.fingerprint() == before
