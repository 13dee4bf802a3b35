import subprocess

import pytest

from twinbench.build.definition import find_definition
from twinbench.build.image import build_image
from twinbench.process import find_program

pytestmark = [pytest.mark.guests, pytest.mark.timeout(900)]


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    """Puts a debugfs request to the sealed disk."""
    raw = tmp_path_factory.mktemp("sealed") / "disk.raw"
    image = build_image(find_definition("base"), lambda *_: None)
    subprocess.run(["qemu-img", "convert", "-O", "raw", image.disk, raw], check=True)

    def request(text):
        command = [find_program("debugfs"), "-R", text, f"{raw}?offset=1048576"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    yield request
    raw.unlink()


def test_no_key_of_the_build_survives(ask):
    assert "sshd_config" in ask("ls /etc/ssh")
    assert "ssh_host" not in ask("ls /etc/ssh")
    assert ".ssh" not in ask("ls /root")
    assert "cloud" not in ask("ls /var/lib").split()


def test_no_account_has_a_password(ask):
    passwords = [line.split(":")[1] for line in ask("cat /etc/shadow").splitlines()]
    assert passwords
    assert all(password[:1] in ("!", "*") for password in passwords)


def test_the_machine_id_is_empty(ask):
    assert "machine-id" in ask("ls /etc")
    assert ask("cat /etc/machine-id") == ""
