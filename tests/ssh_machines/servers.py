"""Someone's servers: emulated machines with real firmware, a boot loader and sshd, on loopback."""

import contextlib
import json
import socket
import subprocess
import time

from tests.appliance.machine import firmware_options
from twinbench.process import run_program

VIRTIO = "-device", "virtio-blk-pci,drive=root,bootindex=0", "-device", "virtio-net-pci,netdev=net"
# All that a boot loader reads, and every place where twinbench puts a file.
FINGERPRINT = """
find /boot -xdev -type f ! -name random-seed ! -name '*.mod' ! -size +1M | sort | xargs md5sum
find /boot /var/lib /var/tmp /run /sys/fs/cgroup -iname '*twinbench*' | sort
find /boot -size +1M -printf '%p %s %T@\\n' | sort
ls /lib/modules /sys/class/net; losetup
find /sys/firmware -name 'LoaderEntry[DO]*'
"""
_IS_UP = (
    "test ! -d /run/systemd/system && echo up"
    " || systemctl is-system-running --wait | grep -E 'running|degraded'"
)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    def __init__(self, work, key, port, qemu, image):
        self._image = image
        self.work, self._key, self._port, self._qemu = work, key, port, qemu

    @property
    def uri(self):
        return self.uri_for("root")

    def uri_for(self, user):
        files = f"keyfile={self._key}&known_hosts={self.work}/known"
        return f"ssh://{user}@127.0.0.1:{self._port}?{files}"

    def ssh(self, command, check=True, given=b""):
        settings = (
            *("BatchMode=yes", "IdentitiesOnly=yes", "LogLevel=ERROR", "ConnectTimeout=20"),
            *("StrictHostKeyChecking=accept-new", f"UserKnownHostsFile={self.work}/known"),
            "ServerAliveInterval=10",
        )
        options = "-F", "none", "-p", str(self._port), "-i", self._key
        words = ["ssh", *options, *(f"-o{each}" for each in settings), "root@127.0.0.1", command]
        ended = subprocess.run(words, input=given, capture_output=True)
        assert not (check and ended.returncode), (ended.stdout + ended.stderr).decode()
        return ended.stdout.decode().strip()

    def wait_until(self, command, seconds=900):
        """It has to print something."""
        deadline = time.monotonic() + seconds
        while not (said := self.ssh(command, check=False)):
            assert self._qemu.poll() is None and time.monotonic() < deadline, self.console()[-2000:]
            time.sleep(3)
        return said

    def wait_until_up(self):
        self.wait_until(_IS_UP)

    def wait_until_given_back(self):
        ours = "grep -q twinbench.once /proc/cmdline || test -e /var/lib/twinbench-machine"
        self.wait_until(f"{ours} || {{ {_IS_UP}; }}")

    def reboot(self):
        before = self.boot_id()
        self.ssh("reboot", check=False)
        self.wait_until(f"grep -v {before} /proc/sys/kernel/random/boot_id")
        self.wait_until_up()

    def power_off(self):
        self.ssh("poweroff", check=False)
        self._qemu.wait(300)

    def lend_image(self):
        """As if an earlier runner had sent it, which takes an emulated sshd minutes."""
        folder = "/var/lib/twinbench-machine"
        self.ssh(f"mkdir {folder} && ln -s /dev/vdb {folder}/{self._image.digest}")
        return self.uri

    def boot_id(self):
        return self.ssh("cat /proc/sys/kernel/random/boot_id")

    def fingerprint(self):
        return self.ssh(FINGERPRINT + "cat /proc/cmdline")

    def console(self):
        return (self.work / "console.log").read_text(errors="replace")

    def command(self, name, /, **arguments):
        with socket.socket(socket.AF_UNIX) as monitor, contextlib.chdir(self.work):
            monitor.connect("monitor")
            replies = map(json.loads, monitor.makefile())
            for each in (
                {"execute": "qmp_capabilities"},
                {"execute": name, "arguments": arguments},
            ):
                monitor.sendall(json.dumps(each).encode())
                reply = next(x for x in replies if x.keys() & {"return", "error"})
                assert "error" not in reply, reply


@contextlib.contextmanager
def switch_on(work, disk, key, *more, firmware="bios", devices=VIRTIO, kind="qcow2", image=None):
    """On a layer over `disk`, which stays in `work`. Leaving is a power cut."""
    work.mkdir(exist_ok=True)
    run_program(["qemu-img", "create", "-f", "qcow2", "-F", kind, "-b", disk, work / "disk.qcow2"])
    port = free_port()
    command = [
        *("qemu-system-x86_64", "-nodefaults", "-display", "none", "-vga", "std", "-m", "2G"),
        # With one emulator thread, several CPUs do not crash. Without Meltdown it boots faster.
        *("-accel", "tcg,thread=single", "-cpu", "qemu64", *firmware_options(work, firmware)),
        *("-serial", "file:console.log", "-qmp", "unix:monitor,server=on,wait=off"),
        *("-drive", "file=disk.qcow2,if=none,id=root,cache=unsafe", "-device", "virtio-rng-pci"),
        *("-netdev", f"user,id=net,restrict=on,hostfwd=tcp:127.0.0.1:{port}-:22", *devices, *more),
    ]
    if image:  # with sectors of another size, the server does not take its partition for its root
        command += ["-drive", f"file={image.disk},if=none,id=image,readonly=on", "-device"]
        command += ["virtio-blk-pci,drive=image,logical_block_size=4096,physical_block_size=4096"]
    with subprocess.Popen(command, cwd=work) as qemu:
        try:
            yield Server(work, key, port, qemu, image)
        finally:
            qemu.kill()


def wire(folder, own, other):
    """One end of a cable, as QEMU's options for it."""
    ends = (
        f"{side}.type=unix,{side}.path={folder}/{x}"
        for side, x in (("local", own), ("remote", other))
    )
    return "-netdev", f"dgram,id=wire,{','.join(ends)}"


def wired(folder, own, other, speed=1000, more=""):
    """A second card, on that cable. A lean server gives it the address 192.0.2.OWN."""
    card = f"virtio-net-pci,netdev=wire,mac=52:54:00:00:09:0{own},speed={speed},duplex=full"
    return *wire(folder, own, other), "-device", card + more
