"""The real appliance on an emulated server, booted from an emulated USB stick."""

import contextlib
import json
import re
import shutil
import socket
import subprocess
import threading
import time
from pathlib import Path

from tests.support.console import measure_dump
from tests.support.emulator import ALARM_CLOCK, NESTING_CPU
from twinbench.process import run_program

OVMF = Path("/usr/share/OVMF")
FAT_OFFSET = 1 << 20
STICK_BYTES = 16_000_000_000 >> 20 << 20
# Emulated guests inside an emulated host are slow, which no real host's time limits allow for.
PATIENCE = "export TWINBENCH_BOOT_SECONDS=1200"
PATIENT = ["sed", "-i", f"1a {PATIENCE}", "/usr/local/bin/twinbench"]


class Stick:
    """A writable copy, as if written to a 16 GB stick."""

    def __init__(self, image, work):
        self.path = work / "stick.img"
        run_program(["cp", "--sparse=always", "--reflink=auto", image, self.path])
        with self.path.open("r+b") as file:
            file.truncate(STICK_BYTES)
        self._fat = f"{self.path}@@{FAT_OFFSET}"

    def write(self, name, content):
        command = ["mcopy", "-o", "-i", self._fat, "-", f"::{name}"]
        data = content.encode() if isinstance(content, str) else content
        subprocess.run(command, input=data, check=True)

    def fetch(self, name, folder):
        run_program(["mcopy", "-s", "-i", self._fat, f"::{name}", folder])
        return folder / name


class Server:
    def __init__(self, work, qemu):
        self._work, self._qemu = work, qemu
        self._serial, self._monitor = (self._connect(name) for name in ("serial", "monitor"))
        self._replies = self._monitor.makefile()
        self.heard, self._read_to = "", 0
        threading.Thread(target=self._listen, daemon=True).start()
        self.command("qmp_capabilities")

    def _connect(self, name):
        link = socket.socket(socket.AF_UNIX)
        while link.connect_ex(str(self._work / name)):
            assert self._qemu.poll() is None
            time.sleep(0.1)
        return link

    def _listen(self):
        with (self._work / "serial.log").open("a", buffering=1) as log:
            while data := self._serial.recv(65536):
                text = data.decode(errors="replace").replace("\r", "")
                self.heard += text
                log.write(text)
                log.flush()

    def expect(self, pattern, seconds=900):
        """Wait for it on the serial line, after whatever was last waited for."""
        deadline = time.monotonic() + seconds
        while not (found := re.compile(pattern).search(self.heard, self._read_to)):
            assert time.monotonic() < deadline, f"no {pattern!r} after: {self.heard[-3000:]}"
            time.sleep(0.2)
        self._read_to = found.end()
        return found

    def wait_for_prompt(self, seconds=900):
        """Returns what came before it."""
        start = self._read_to
        end = self.expect("twinbench> ", seconds).start()
        return self.heard[start:end]

    def type(self, line):
        for character in f"{line}\n":  # a UART holds only a few
            self._serial.sendall(character.encode())
            time.sleep(0.01)

    def enter(self, line, seconds=900):
        self.type(line)
        return self.wait_for_prompt(seconds)

    def command(self, name, **arguments):
        self._monitor.sendall(json.dumps({"execute": name, "arguments": arguments}).encode())
        while not (reply := json.loads(self._replies.readline())).keys() & {"return", "error"}:
            pass
        assert "error" not in reply, reply
        return reply["return"]

    def press(self, *keys):
        for key in keys:
            self.command("human-monitor-command", **{"command-line": f"sendkey {key}"})
            time.sleep(0.3)

    def screen(self):
        """The text of a BIOS boot's first console, from the video card's own memory."""
        dump = self._work / "screen.bin"
        self.command("pmemsave", val=0xB8000, size=0x8000, filename=str(dump))
        return dump.read_bytes()[::2].decode("cp437")

    def wait_for_screen(self, text, seconds=600):
        deadline = time.monotonic() + seconds
        while text not in (shown := self.screen()):
            assert time.monotonic() < deadline, shown[:2000]
            time.sleep(2)
        return shown

    def wait_for_console(self, text, seconds=600):
        """Until it is also fully drawn. By SSH, which works with a framebuffer too."""
        deadline, before = time.monotonic() + seconds, None
        while text not in (shown := self.ssh("tr -c ' -~' ' ' </dev/vcs1")) or shown != before:
            assert time.monotonic() < deadline, shown
            before = shown
            time.sleep(4)

    def measure_contrast(self):
        """Of each cell on the monitor."""
        dump = self._work / "screen.ppm"
        self.command("screendump", filename=str(dump))
        return measure_dump(dump.read_bytes())

    def photograph(self, name):
        self.command("screendump", filename=str(self._work / name), format="png")

    def ssh(self, command, *options, key="key", check=True):
        listing = self.command("human-monitor-command", **{"command-line": "info usernet"})
        port = re.search(r"HOST_FORWARD\]\s+\d+\s+127.0.0.1\s+(\d+)", listing)[1]
        settings = (
            *("BatchMode=yes", "IdentitiesOnly=yes", "IdentityAgent=none", "LogLevel=ERROR"),
            *("StrictHostKeyChecking=accept-new", f"UserKnownHostsFile={self._work}/known"),
        )
        finished = subprocess.run(
            [
                *("ssh", "-F", "none", "-p", port, "-i", self._work / key, *options),
                *(f"-o{setting}" for setting in settings),
                *("root@127.0.0.1", command),
            ],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        assert not (check and finished.returncode), finished.stdout + finished.stderr
        return finished.stdout if check else finished

    def wait_for_power_off(self, seconds):
        assert self._qemu.wait(seconds) == 0


def make_key(work, name="key"):
    run_program(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", work / name])
    return (work / f"{name}.pub").read_text().strip()


@contextlib.contextmanager
def switch_on(work, stick, *more, firmware="bios", read_only=False, cpu=NESTING_CPU):
    """Leaving is a power cut. `more` goes to QEMU."""
    protected = ",readonly=on" * read_only
    kind = "qcow2" if stick.suffix == ".qcow2" else "raw"
    command = [
        *("qemu-system-x86_64", "-nodefaults", "-display", "none", "-vga", "std", "-m", "6G"),
        *("-accel", "tcg,thread=single", "-cpu", cpu),
        *firmware_options(work, firmware),
        *("-serial", "unix:serial,server=on", "-qmp", "unix:monitor,server=on,wait=off"),
        *("-drive", f"file={stick},if=none,id=stick,format={kind},cache=unsafe{protected}"),
        *("-device", "qemu-xhci", "-device", "usb-storage,drive=stick,removable=on,bootindex=0"),
        *("-netdev", "user,id=net,restrict=on,hostfwd=tcp:127.0.0.1:0-:22"),
        *("-device", "e1000e,netdev=net,romfile=", "-device", "virtio-rng-pci", *more),
        *ALARM_CLOCK,
    ]
    with subprocess.Popen(command, cwd=work) as qemu:
        try:
            yield Server(work, qemu)
        finally:
            qemu.kill()


def firmware_options(work, firmware):
    if firmware == "bios":
        return "-machine", "q35"
    variant = ".ms" if firmware == "secure boot" else ""
    if not (settings := work / "firmware-settings").exists():
        shutil.copy(OVMF / f"OVMF_VARS_4M{variant}.fd", settings)
    return (
        *("-machine", "q35,smm=on"),
        *("-global", f"driver=cfi.pflash01,property=secure,value={'on' if variant else 'off'}"),
        *("-drive", f"if=pflash,format=raw,readonly=on,file={OVMF}/OVMF_CODE_4M{variant}.fd"),
        *("-drive", f"if=pflash,format=raw,file={settings}"),
    )
