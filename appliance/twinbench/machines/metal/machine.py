"""An arm on the appliance's bare host: the agent and the guests' image, with no hypervisor."""

import contextlib
import secrets
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from twinbench import paths
from twinbench.agent.network import set_hash_key
from twinbench.agent.system import RequestError, write_all
from twinbench.host.facts import count_threads
from twinbench.host.kernel_files import read_cpu_list, read_number
from twinbench.machines.agent_client import AgentClient
from twinbench.machines.console import Console
from twinbench.machines.pipes import follow
from twinbench.machines.replies import REPLY_SECONDS, Counters
from twinbench.machines.set_up import Allocation, Card, set_up_machine
from twinbench.mitigations.observation import Observation
from twinbench.plan.model import Arm
from twinbench.process import run_program
from twinbench.remote.cards import cpu_mask

_DEVICE = "/dev/nbd0"  # it has the host to itself
_FIRST_PARTITION = 1 << 20


class MetalParts(NamedTuple):
    """What the lab lends it."""

    prefix: str  # of the names of all that it makes
    payload: Path
    containers: Mapping[str, Path]  # their disks, by label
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

    def read_exits(self) -> None:
        return None

    def read_cpu(self) -> float | None:
        """No hypervisor works for it, so that is all the time of its own CPUs."""
        return self.agent.call("read_counters", Counters, REPLY_SECONDS).busy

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
            *(word for each in self._parts.containers.items() for word in each),
        ]
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0)
        self._cleanup.callback(self._end)
        self.agent.attach(self._send)
        follow(self._process.stdout, self.agent.on_data, self.agent.on_end)
        follow(self._process.stderr, self.console.add, lambda: None)

    def finish_boot(self) -> Observation:
        self.agent.wait_for_greeting(self._parts.boot_timeout)
        for card in self._allocation.cards:
            self._attach(card)
        # The kernel tells it about the whole host. Its own share is in its control group.
        group = Path("/sys/fs/cgroup/system.slice", self._scope)
        arm = self._arm.changed(hash_key=None)  # which is for the host's card
        seen = set_up_machine(self.agent, arm, self._allocation, self._parts.boot_timeout)
        return seen.changed(
            hash_key=self._set_hash_key(),
            virt="metal",
            vcpus=len(read_cpu_list(group / "cpuset.cpus.effective")),
            threads=count_threads(self._cpus),
            memory=read_number(group / "memory.max") or 0,
        )

    def _attach(self, card: Card) -> None:
        name, pid = f"tb{secrets.token_hex(5)}", self._process.pid
        inner = ["name", name, "address", card.mac, "netns", str(pid)]
        if card.parent:  # the card's own queues spread what it receives
            run_program(["ip", "link", "add", "link", card.parent, *inner, "type", "macvlan"])
            return
        assert card.bridge
        outer = [name, "master", card.bridge, "up"]
        run_program(["ip", "link", "add", *outer, "type", "veth", "peer", *inner])
        # Received packets are the arm's work, as in a guest, and not the driver's.
        queue = Path(f"/proc/{pid}/root", self._root[1:], f"sys/class/net/{name}/queues/rx-0")
        (queue / "rps_cpus").write_text(cpu_mask(self._cpus))

    def _set_hash_key(self) -> str | None:
        """The next reboot takes it back."""
        if not self._arm.hash_key:
            return None
        try:
            return str(
                set_hash_key(str(self._allocation.cards[0].parent), self._arm.hash_key)["key"]
            )
        except RequestError as error:
            raise self.agent.failure(f"could not be set up: {error}") from error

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
