"""A lab whose guests are the real agent on local pipes, with nothing virtual about them.

What would change this machine never reaches an agent: a test answers it, or it is an error.
"""

import contextlib
import os
import subprocess
import sys
import threading
from typing import NamedTuple

from tests.support.runs import make_boot
from twinbench import paths
from twinbench.machines.agent_client import AgentClient, AgentRefusedError
from twinbench.machines.console import Console
from twinbench.machines.protocols import Lab

DRIVER = "(driver)"
_HARMLESS = {"run", "find_missing", "read_counters", "end_kept", "read_parameters"} | {
    f"{verb}_service" for verb in ("start", "check", "stop")
}


class Request(NamedTuple):
    guest: str
    boot: int  # that guest's, from 1
    operation: str
    arguments: dict
    awake: frozenset[str]  # the guests that were up and not paused

    @property
    def command(self):
        return self.arguments.get("command")

    @property
    def env(self):
        return self.arguments["env"]


def _no_tracepoint(_request):
    raise AgentRefusedError("this kernel has no system-call tracepoint")


class _Client(AgentClient):
    def __init__(self, guest):
        super().__init__(
            None if guest.name.startswith(DRIVER) else guest.name.partition("#")[0],
            guest.console,
            guest.lab.checkpoint,
        )
        self._owner = guest

    def call(self, operation, reply, wait, **arguments):
        guest, lab = self._owner, self._owner.lab
        assert guest.awake, f"{guest.name} is paused, and would never answer {operation}"
        awake = frozenset(name for name, each in lab.guests.items() if each.awake)
        request = Request(guest.name, guest.boots, operation, arguments, awake)
        lab.requests.append(request)
        lab.on_request(request)
        if operation in lab.answers:
            return reply.model_validate(lab.answers[operation](request))
        assert operation in _HARMLESS, f"{operation} must not run on this machine"
        return super().call(operation, reply, wait, **arguments)


class LocalGuest:
    def __init__(self, lab, name, arm):
        self.lab, self.name, self._arm = lab, name, arm
        self.boots, self.awake, self.pinned, self.process = 0, False, False, None
        self.waited, self.cpu, self.exits = 0.0, 0.0, None

    def prepare(self):
        assert not self.process

    def start(self):
        assert not self.process, "the last boot was never stopped"
        self.console = Console()
        self.agent = _Client(self)
        self.process = subprocess.Popen(
            [sys.executable, "-S", "-E", "-m", "agent", "--stdio"],
            cwd=self.lab.payload,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        self.agent.attach(self._send)
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()
        self.boots, self.awake = self.boots + 1, True
        self.lab.started.append(self.name)

    def finish_boot(self):
        self.agent.wait_for_greeting(30)
        self.set_pinned(True)
        return make_boot(self._arm, **self.lab.observed.get(self.name, {})).observation

    def set_paused(self, paused):
        self.awake = bool(self.process) and not paused

    def set_pinned(self, pinned):
        self.pinned = pinned

    def read_waits(self):
        return [self.waited]

    def read_cpu(self):
        return self.cpu

    def read_exits(self):
        return self.exits

    def read_dom0(self):
        return list(self.lab.dom0)

    def stop(self):
        if self.process:
            self.process.stdin.close()  # the agent then stops its services, and ends
            self._listener.join()
            self.process.wait()
            self.process.stdout.close()
        self.process, self.awake = None, False

    def _send(self, data):
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.write(data)

    def _listen(self):
        while data := os.read(self.process.stdout.fileno(), 65536):
            self.agent.on_data(data)
        self.agent.on_end()


class LocalLab:
    """All guests share one scratch folder. Arm n is at 127.0.n.2, and sees the driver at .1."""

    count_bits = None

    def __init__(self, folder, spec, files, agent):
        self.payload = folder / "payload"
        self.payload.mkdir()
        (self.payload / "agent").symlink_to(agent)
        for name, content in files.items():
            file = self.payload / "workloads" / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
        self.scratch, self.direct_scratch = str(folder / "scratch"), str(folder / "direct")
        arms = spec.plan.arms
        self.arms = {arm.name: LocalGuest(self, arm.name, arm) for arm in arms}
        self.guests, self.driver, self.addresses = dict(self.arms), None, {}
        if any(point.definition.needs_driver for point in spec.points):
            self.guests[DRIVER] = self.driver = LocalGuest(self, DRIVER, arms[0])
            self.addresses = {
                arm.name: (f"127.0.{n}.2", f"127.0.{n}.1") for n, arm in enumerate(arms)
            }
        self._add_company(spec)
        self.requests, self.started = [], []
        self.observed = {}  # arm -> what it reports differently from a well-behaved guest
        self.dom0 = []  # the busy seconds of its vCPUs
        self.answers = {  # operation -> its stand-in
            "start_counting": _no_tracepoint,
            "describe_kernel": lambda _request: {"sysctls": {}, "tunables": {}, "config": ""},
            "start_watching": lambda _request: {},
            "stop_watching": lambda _request: {"share": None},  # this machine's is anybody's load
        }
        self.on_request = lambda _request: None
        self.checkpoint = lambda: None

    def _add_company(self, spec):
        """Further guests are named off#2, (driver)#2 and off#n1."""

        def add(name, arm):
            return self.guests.setdefault(name, LocalGuest(self, name, arm))

        count = spec.measured.host.placement.count_guests
        arms, self.further = [x.changed(copies=count(x).copies) for x in spec.plan.arms], []
        for copy in range(2, max(arm.copies or 1 for arm in arms) + 1):
            own = {x.name: add(f"{x.name}#{copy}", x) for x in arms if (x.copies or 1) >= copy}
            driver = self.driver and add(f"{DRIVER}#{copy}", arms[0])
            addresses = {
                k: tuple(f"127.{copy}{x[5:]}" for x in v) for k, v in self.addresses.items()
            }
            self.further.append(Lab(own, driver, addresses, *[f"{self.scratch}{copy}"] * 2))
        self.neighbours = {
            arm.name: [add(f"{arm.name}#n{n + 1}", arm) for n in range(arm.neighbours.copies)]
            for arm in arms
            if arm.neighbours
        }

    def as_lab(self):
        return Lab(*(getattr(self, name) for name in Lab._fields))

    def asked(self, operation):
        return [each for each in self.requests if each.operation == operation]


@contextlib.contextmanager
def open_local_lab(request, adjust=lambda lab: None):
    lab = LocalLab(request.work, request.spec, request.workload_files, paths.AGENT)
    lab.checkpoint = request.checkpoint
    adjust(lab)
    yield lab.as_lab()
