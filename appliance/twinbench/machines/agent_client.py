"""The controller's side of the agent protocol, over any byte stream. The guest is not trusted."""

import re
import threading
import time
from collections.abc import Callable
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from twinbench.agent.frames import MAX_FRAME, Decoder, Message, encode
from twinbench.errors import FaultKind, MachineError, TwinbenchError
from twinbench.machines.console import Console
from twinbench.text import printable

Reply = TypeVar("Reply", bound=BaseModel)

_POLL_SECONDS = 0.2
_PANIC_DRAIN_SECONDS = 1.0  # the cause and the trace follow the first line
_MOST_REPEATS = 5
_HINTS: dict[FaultKind, str] = {
    "out-of-memory": "Give it more `memory` in the plan, or make the workload smaller.",
    "destroyed": "Find what on the host ends guests, then continue with `twinbench resume`.",
    "disk-full": "The disk that holds libvirt's volumes is full or failing. Free some space, as "
    "with `twinbench clean --images`, then continue with `twinbench resume`.",
}


MAX_VALUES = 20_000  # a guest with 1,024 CPUs sends about a tenth of this


MAX_NUMBER = 1e30  # sums and products of these stay finite


_SURROGATE = re.compile("[\ud800-\udfff]")  # JSON can spell one, and UTF-8 cannot store it


class AgentRefusedError(TwinbenchError):
    """The agent is well, but could not do what was asked."""


class Done(BaseModel):
    """The reply to a request that has no result."""


class AgentClient:
    """`arm` is None for the driver. `checkpoint` is called in every wait, and may raise."""

    def __init__(self, arm: str | None, console: Console, checkpoint: Callable[[], None]) -> None:
        self._arm, self.console, self._checkpoint = arm, console, checkpoint
        self.find_cause: Callable[[], tuple[FaultKind, str] | None] = lambda: None
        self._send: Callable[[bytes], None] = lambda _data: None
        self._decoder = Decoder()
        self._changed = threading.Condition()
        self._awaited = 0  # the id of the one reply that is kept; the greeting's comes first
        self._reply: Message | None = None
        self._damaged = False
        self._ended = False
        self._last_id = 0

    def attach(self, send: Callable[[bytes], None]) -> None:
        self._send = send

    def on_data(self, data: bytes) -> None:
        decoded = self._decoder.feed(data)
        self.console.add(decoded.other_text)
        with self._changed:
            for message in decoded.messages:
                if self._reply is None and message.get("id") == self._awaited:
                    self._reply = message if is_plausible(message) else {}
            self._damaged |= decoded.damaged
            self._changed.notify()

    def on_end(self) -> None:
        with self._changed:
            self._ended = True
            self._changed.notify()

    def wait_for_greeting(self, timeout: float) -> None:
        self._await({"id": 0, "op": "greet"}, timeout, "while booting")

    def wait_for_end(self, timeout: float, when: str) -> None:
        """For a guest that has no agent yet, and powers itself off."""
        deadline = time.monotonic() + timeout
        while not self._ended:
            self._checkpoint()
            if time.monotonic() > deadline:
                raise self.failure(f"did not power off within {timeout:.0f} s", "hung", when)
            time.sleep(_POLL_SECONDS)

    def relay(self, timeout: float) -> None:
        """From now on talk through this agent to the one in the domain that it started."""
        self._expect(0)
        self._send(encode({"op": "relay"}))
        self.wait_for_greeting(timeout)

    def call(self, operation: str, reply: type[Reply], wait: float, **arguments: object) -> Reply:
        self._last_id += 1
        request = {"id": self._last_id, "op": operation, "args": arguments}
        self._expect(self._last_id)
        self._send(encode(request))
        answer = self._await(request, wait, f"during '{operation}'")
        if self.console.out_of_memory:  # the agent lives, but its kernel has killed something
            raise self.failure("ran out of memory", "out-of-memory", f"during '{operation}'")
        if isinstance(refusal := answer.get("error"), str):
            raise AgentRefusedError(printable(refusal[-2000:]))
        try:
            return reply.model_validate(answer.get("result"))
        except ValidationError as error:
            raise self.failure(f"sent a malformed reply to '{operation}'") from error

    def failure(self, what: str, kind: FaultKind = "misbehaved", when: str = "") -> MachineError:
        """`what` and `kind` are how it looks; its console or its hypervisor may know better."""
        if self.console.out_of_memory:
            kind, what = "out-of-memory", "ran out of memory"
        elif self.console.panicked:
            kind, what = "panicked", "panicked"
        else:
            kind, what = self.find_cause() or (kind, what)
        who = "The driver" if self._arm is None else f"Arm {self._arm}"
        hint = _HINTS.get(kind, "Check its kernel, command line and memory against that output.")
        cause = f"{who} {what} {when}".strip()
        return MachineError(cause, hint, kind, self._arm, self.console.summary())

    def _expect(self, reply_id: int) -> None:
        with self._changed:
            self._awaited, self._reply = reply_id, None

    def _await(self, request: Message, timeout: float, when: str) -> Message:
        deadline, repeats = time.monotonic() + timeout, 0
        while True:
            self._checkpoint()
            with self._changed:
                if not (self._reply is not None or self._damaged or self._ended):
                    self._changed.wait(_POLL_SECONDS)
                if self._reply is not None:
                    return self._reply
                damaged, self._damaged = self._damaged, False
            if self.console.panicked or self._ended:
                time.sleep(_PANIC_DRAIN_SECONDS)
                raise self.failure("stopped", "stopped", when)
            if self._decoder.overrun:
                raise self.failure(f"sent a message of more than {MAX_FRAME >> 20} MiB {when}")
            if time.monotonic() > deadline:
                raise self.failure(f"gave no answer for {timeout:.0f} s", "hung", when)
            if damaged and (repeats := repeats + 1) <= _MOST_REPEATS:
                self._send(encode(request))


def is_plausible(message: object) -> bool:
    """No honest agent's message goes beyond these limits, whatever it answers."""
    values = [message]
    for value in values:
        if isinstance(value, dict | list):
            if len(values) + len(value) > MAX_VALUES:
                return False
            values += [*value, *value.values()] if isinstance(value, dict) else value
        elif isinstance(value, str):
            if _SURROGATE.search(value):
                return False
        elif isinstance(value, int | float) and not abs(value) <= MAX_NUMBER:
            return False
    return True
