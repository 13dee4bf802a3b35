import subprocess
import sys
import time
from pathlib import Path

import pytest

from twinbench.agent.frames import Decoder, encode


class Agent:
    """The real agent on a pipe, with its commands in `folder`."""

    def __init__(self, folder):
        self.folder = folder
        self.process = subprocess.Popen(
            [sys.executable, "-m", "twinbench.agent", "--stdio"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        self._decoder, self._replies, self._id = Decoder(), [], 0
        self.greeting = self.receive()

    def send(self, data):
        self.process.stdin.write(data)

    def receive(self):
        while not self._replies:
            data = self.process.stdout.read(65536)
            assert data, "the agent ended"
            self._replies += self._decoder.feed(data).messages
        return self._replies.pop(0)

    def frame(self, op, **args):
        self._id += 1
        return encode({"id": self._id, "op": op, "args": args})

    def ask(self, op, **args):
        self.send(self.frame(op, **args))
        reply = self.receive()
        assert reply["id"] == self._id
        return reply

    def command(self, command, **changes):
        """The arguments of a request to run `command`."""
        env = {"TB_SCRATCH": str(self.folder / "scratch")}
        return {"command": command, "folder": str(self.folder), "env": env, "timeout": 20} | changes

    def run(self, command, **changes):
        return self.ask("run", **self.command(command, **changes))["result"]

    def has_ended(self, pid_file, within=5):
        """A zombie has: in a container, nothing may reap it."""
        stat = Path("/proc", (self.folder / pid_file).read_text().strip(), "stat")
        deadline = time.monotonic() + within
        while True:
            try:
                if stat.read_text().rpartition(") ")[2].startswith("Z"):
                    return True
            except OSError:
                return True
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.01)


@pytest.fixture
def agent(tmp_path):
    agent = Agent(tmp_path)
    with agent.process:
        yield agent
