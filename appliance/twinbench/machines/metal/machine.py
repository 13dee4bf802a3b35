"""An arm on the appliance's bare host: the agent and the guests' image, with no hypervisor."""

import contextlib
import secrets
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from twinbench import paths
from twinbench.agent.system import write_all
from twinbench.host.facts import count_threads
from twinbench.host.kernel_files import read_cpu_list, read_number
from twinbench.machines.agent_client import AgentClient
from twinbench.machines.console import Console
from twinbench.machines.set_up import Allocation, Card, set_up_machine
from twinbench.mitigations.observation import Observation
from twinbench.plan.model import Arm
from twinbench.process import run_program

_DEVICE = "/dev/nbd0"  # it has the host to itself
_FIRST_PARTITION = 1 << 20


class MetalParts(NamedTuple):
    """What the lab lends it."""

    prefix: str  # of the names of all that it makes
    payload: Path
    scratch: str  # a folder on the disk for storage trials
    make_overlay: Callable[[contextlib.ExitStack], str]  # of the image, until that stack closes
    boot_timeout: float
    checkpoint: Callable[[], None]


class MetalMachine:
    """It keeps to a guest's cores and memory. It is never paused, since no other arm is up."""

    def __init__(self, parts: MetalParts, arm: Arm, allocation: Allocation[Card]) -> None:
        # Its storage trials get a folder on the scratch disk, in place of a virtual disk.
        self._parts, self._arm, self._allocation = parts, arm, allocation._replace(disk=0)
        self._cpus = allocation.cpus
        self._cleanup = contextlib.ExitStack()
        self.console = Console()
        self.agent = AgentClient(arm.name, self.console, parts.checkpoint)

    def prepare(self) -> None: ...

    def set_paused(self, paused: bool) -> None: ...

    def set_pinned(self, pinned: bool) -> None: ...

    def read_waits(self) -> list[float]:
        return []

    def read_dom0(self) -> list[float]:
        return []

    def stop(self) -> None:
        self._cleanup.close()

    def start(self) -> None:
        self.console = Console()
        self.agent = AgentClient(self._arm.name, self.console, self._parts.checkpoint)
        self._scope = f"{self._parts.prefix}{secrets.token_hex(3)}.scope"
        self._root = self._make_folder(None)
        cpus = ",".join(map(str, self._cpus))
        limits = [f"AllowedCPUs={cpus}", f"MemoryMax={self._arm.memory}", "TasksMax=infinity"]
        # At shutdown the run must be interrupted first, or it would take this for a crash.
        limits += ["Before=twinbench-runs.service"]
        command: list[str | Path] = [
            *("systemd-run", "--quiet", "--scope", "--collect", f"--unit={self._scope}"),
            *(f"--property={each}" for each in (*limits, "KillSignal=KILL", "OOMPolicy=continue")),
            *("taskset", "--cpu-list", cpus),
            *("unshare", "--mount", "--net", "--ipc", "--uts", "--pid", "--cgroup", "--kill-child"),
            *("sh", paths.DATA / "boot" / "metal-init"),
            *(self._root, self._attach_image(), self._parts.payload),
            self._make_folder(self._parts.scratch),
        ]
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0)
        self._cleanup.callback(self._end)
        self.agent.attach(self._send)
        _follow(self._process.stdout, self.agent.on_data, self.agent.on_end)
        _follow(self._process.stderr, self.console.add, lambda: None)

    def finish_boot(self) -> Observation:
        self.agent.wait_for_greeting(self._parts.boot_timeout)
        for card in self._allocation.cards:
            assert card.bridge
            outer = [f"tb{secrets.token_hex(5)}", "master", card.bridge, "up"]
            inner = ["name", "eth0", "address", card.mac, "netns", str(self._process.pid)]
            run_program(["ip", "link", "add", *outer, "type", "veth", "peer", *inner])
            # Received packets are the arm's work, as in a guest, and not the driver's.
            queues = Path(f"/proc/{self._process.pid}/root", self._root[1:], "sys/class/net/eth0")
            (queues / "queues/rx-0/rps_cpus").write_text(_mask(self._cpus))
        # The kernel tells it about the whole host. Its own share is in its control group.
        group = Path("/sys/fs/cgroup/system.slice", self._scope)
        seen = set_up_machine(self.agent, self._arm, self._allocation, self._parts.boot_timeout)
        return seen.changed(
            virt="metal",
            vcpus=len(read_cpu_list(group / "cpuset.cpus.effective")),
            threads=count_threads(self._cpus),
            memory=read_number(group / "memory.max") or 0,
        )

    def _attach_image(self) -> str:
        overlay = self._parts.make_overlay(self._cleanup)
        run_program(["modprobe", "nbd"])
        options = ["--format=qcow2", "--cache=unsafe", f"--offset={_FIRST_PARTITION}"]
        run_program(["qemu-nbd", f"--connect={_DEVICE}", *options, overlay])
        self._cleanup.callback(run_program, ["qemu-nbd", "--disconnect", _DEVICE])
        return _DEVICE

    def _make_folder(self, within: str | None) -> str:
        folder = tempfile.mkdtemp(prefix=self._parts.prefix, dir=within)
        Path(folder).chmod(0o755)
        self._cleanup.callback(shutil.rmtree, folder)
        return folder

    def _send(self, data: bytes) -> None:
        assert self._process.stdin
        with contextlib.suppress(BrokenPipeError):  # the end of its output says so
            write_all(self._process.stdin.fileno(), data)

    def _end(self) -> None:
        if self._process.poll() is None:
            run_program(["systemctl", "stop", self._scope])
        self._process.wait()


def _mask(cpus: Iterable[int]) -> str:
    """As sysfs takes it: hexadecimal, with a comma between words of 32 bits."""
    bits = sum(1 << cpu for cpu in set(cpus))
    shifts = reversed(range(0, bits.bit_length(), 32))
    return ",".join(f"{bits >> shift & 0xFFFFFFFF:x}" for shift in shifts)


def _follow(
    stream: IO[bytes] | None, on_data: Callable[[bytes], None], on_end: Callable[[], None]
) -> None:
    def read() -> None:
        assert stream
        with stream:
            for data in iter(partial(stream.read, 65536), b""):
                on_data(data)
        on_end()

    threading.Thread(target=read, daemon=True).start()
