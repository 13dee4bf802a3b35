"""The connection by which a machine is examined, prepared and rebooted. It is not trusted."""

import contextlib
import json
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, Self

from pydantic import BaseModel

from twinbench.errors import MachineError, SshError
from twinbench.machines.address import read_query
from twinbench.machines.agent_client import AgentClient, AgentRefusedError, Done, Reply
from twinbench.machines.console import Console
from twinbench.machines.replies import REPLY_SECONDS
from twinbench.machines.ssh.login import Login
from twinbench.plan.ssh_address import name_machine
from twinbench.process import run_program
from twinbench.text import last_lines

LONG_SECONDS = 1800
_BEAT_SECONDS = 10
_CHUNK = 1 << 20


class _Part(NamedTuple):
    start: int  # in the file that is made
    length: int
    offset: int  # in the one that is read
    depth: int = 0  # of that one, in a chain of layers


class _Lacks(BaseModel):
    lacks: bool


class Control:
    """Any thread may call. `checkpoint` is heeded while it connects, and in long requests."""

    def __init__(self, uri: str, checkpoint: Callable[[], None] = lambda: None) -> None:
        self.name, self._checkpoint, self._heeds = name_machine(uri), checkpoint, True
        self._lock, self._closed = threading.RLock(), threading.Event()
        self._agent = AgentClient(None, Console(), lambda: checkpoint() if self._heeds else None)
        within = read_query(uri).get("folder")
        self._login = Login(uri, self._agent, "server.serve", within=within)
        try:
            self._agent.wait_for_greeting(REPLY_SECONDS)
        except BaseException as error:
            explained = isinstance(error, MachineError) and self._login.explain_silence()
            self.close()
            raise (explained or error) from None
        threading.Thread(target=self._beat, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def is_open(self) -> bool:
        return self._login.status is None

    def close(self) -> None:
        self._closed.set()
        self._login.close()

    def do(self, operation: str, /, **arguments: object) -> None:
        self.ask(operation, Done, REPLY_SECONDS, **arguments)

    def ask(
        self,
        operation: str,
        reply: type[Reply],
        wait: float = REPLY_SECONDS,
        /,
        **arguments: object,
    ) -> Reply:
        with self._lock:
            self._heeds = wait > REPLY_SECONDS
            try:
                return self._agent.call(operation, reply, wait, **arguments)
            except AgentRefusedError as refusal:
                problem, _, hint = refusal.message.rpartition("\n")
                raise SshError(f"{self.name} {problem}.", hint, may_pass=False) from None
            except BaseException as error:
                lost = isinstance(error, MachineError) and self._explain_loss()
                self.close()  # it may be in the middle of anything
                raise (lost or error) from None

    def send_file(
        self, file: Path, name: str, on_sent: Callable[[float], None], beneath: Sequence[Path] = ()
    ) -> None:
        """Unless it is there. A qcow2 file, over those `beneath`, arrives as one sparse raw one."""
        size, parts = _map_image(file) if file.suffix == ".qcow2" else _map_whole(file)
        total, sent = sum(part.length for part in parts), 0
        with self._lock, contextlib.ExitStack() as stack:
            sources = [stack.enter_context(each.open("rb")) for each in (file, *beneath)]
            if not self.ask("lacks", _Lacks, name=name, size=total).lacks:
                return
            self.do("receive", name=name, size=size, parts=[part[:2] for part in parts])
            try:
                for _, length, offset, depth in parts:
                    (source := sources[depth]).seek(offset)
                    for left in range(length, 0, -_CHUNK):
                        self._checkpoint()
                        self._login.send(source.read(min(left, _CHUNK)))
                        on_sent((sent := sent + min(left, _CHUNK)) / total)
            except BaseException:
                self.close()
                raise
            self.ask("finish_file", Done, LONG_SECONDS)

    def _beat(self) -> None:
        while not self._closed.wait(_BEAT_SECONDS):
            with self._lock:
                self._login.send(b"\n")

    def _explain_loss(self) -> SshError:
        if self._login.status == 1:  # Python's, after an exception
            said = last_lines(self._agent.console.text(), 4)
            return SshError(f"twinbench failed on {self.name}:\n{said}", may_pass=False)
        return SshError(
            f"The connection to {self.name} was lost.",
            "Complete rounds are kept. Once it is back, `twinbench resume` goes on from them.",
        )


def _map_whole(file: Path) -> tuple[int, list[_Part]]:
    return file.stat().st_size, [_Part(0, file.stat().st_size, 0)]


def _map_image(file: Path) -> tuple[int, list[_Part]]:
    listed = json.loads(run_program(["qemu-img", "map", "-f", "qcow2", "--output=json", file]))
    parts = [_Part(x["start"], x["length"], x["offset"], x["depth"]) for x in listed if x["data"]]
    return listed[-1]["start"] + listed[-1]["length"], parts
