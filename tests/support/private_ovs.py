"""A real ovsdb-server and ovs-vswitchd, in a folder and a network namespace of their own."""

import contextlib
import subprocess
import time
from pathlib import Path

import pytest

from twinbench.machines.libvirt import ovs
from twinbench.process import find_program, run_program

PROGRAMS = ("ovs-vsctl", "ovsdb-tool", "ovsdb-server", "ovs-vswitchd")
QUIET = ("-vconsole:off", "-vsyslog:off")
HOLD = "mount -t sysfs sysfs /sys && echo ready && exec cat"


class PrivateOvs:
    """OVS_RUNDIR must name `folder`."""

    def __init__(self, folder, holder):
        self.folder, self._daemons = folder, {}
        self.devices = Path(f"/proc/{holder}/root/sys/class/net")
        self._enter = ["nsenter", f"--net=/proc/{holder}/ns/net"]
        usr = Path(find_program("ovsdb-tool")).resolve().parents[1]
        schema = usr / "share/openvswitch/vswitch.ovsschema"
        run_program(["ovsdb-tool", "create", folder / "conf.db", schema])

    def start(self):
        database = self.folder / "db.sock"
        self._start("ovsdb-server", self.folder / "conf.db", f"--remote=punix:{database}")
        self.vsctl("--retry", "--no-wait", "init")
        self._start("ovs-vswitchd", f"unix:{database}")
        self.vsctl("set", "Open_vSwitch", ".", f"external_ids:started={time.time_ns()}")  # waits

    def kill(self, *names):
        """By default both. They leave their sockets behind."""
        for name in names or list(self._daemons):
            daemon = self._daemons.pop(name)
            daemon.kill()
            daemon.wait()

    def run(self, *words):
        return run_program([*self._enter, *words])

    def vsctl(self, *words):
        return ovs.run_vsctl("do as the test asks", "-vsyslog:off", *words).strip()

    def add_tap(self, name):
        self.run("ip", "tuntap", "add", name, "mode", "tap")
        self.run("ip", "link", "set", name, "up")

    def plug(self, card):
        """As libvirt does when a guest starts."""
        self.add_tap(card.tap)
        self.vsctl("add-port", card.bridge, card.tap)

    def _start(self, name, *words):
        self._daemons[name] = subprocess.Popen([*self._enter, find_program(name), *words, *QUIET])


@contextlib.contextmanager
def open_private_ovs(folder):
    if missing := [name for name in PROGRAMS if not find_program(name)]:
        pytest.skip(f"it needs Open vSwitch: {', '.join(missing)}")
    command = ["unshare", "--net", "--mount", "sh", "-c", HOLD]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("a network namespace needs root")
        private = PrivateOvs(folder, holder.pid)
        try:
            private.start()
            yield private
        finally:
            private.kill()
