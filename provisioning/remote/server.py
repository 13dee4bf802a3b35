"""One request at a time, in the agent's frames. An error has two lines: what, and what next."""

from __future__ import annotations

import contextlib
import os
import select
import sys
import time
from typing import Any, Callable

from ..agent.frames import Decoder, Message, encode
from ..agent.system import write_all
from . import cards, files, kernels, lease, sandbox
from .system import Refusal
from .visit import Visit

_SILENCE_SECONDS = 120  # the controller sends something every few
_RENEWAL_SECONDS = 5


class Gone(Exception):
    """The controller is, or the way to it."""


class Input:
    """Whatever arrives renews the lease."""

    def __init__(self, visit: Visit) -> None:
        self._visit, self._renewed = visit, 0.0

    def read(self, most: int = 65536) -> bytes:
        data = os.read(0, most) if select.select([0], [], [], _SILENCE_SECONDS)[0] else b""
        if not data:
            raise Gone
        if self._visit.holds and time.monotonic() > self._renewed + _RENEWAL_SECONDS:
            self._renewed = time.monotonic()
            lease.renew()
        return data


def serve(within: str | None) -> None:
    address = "".join(sys.argv[3:4])  # the arguments are those of SSH_CONNECTION
    with contextlib.suppress(PermissionError):  # it leads a group already
        os.setpgid(0, 0)
    visit, door, decoder = Visit(address, within), cards.Door(), Decoder()
    source = Input(visit)
    operations: dict[str, Callable[..., Any]] = {
        "describe": visit.describe,
        "describe_usual": visit.describe_usual,
        "read_lease": visit.read_lease,
        "take": visit.take,
        "settle": visit.settle,
        "boot_once": visit.boot_once,
        "give_back": visit.give_back,
        "lacks": files.lacks,
        "finish_file": lambda: None,  # its answer shows that all before it has been stored
        "prepare_kernel": kernels.prepare_kernel,
        "read_share": sandbox.read_share,
        "set_paused": sandbox.set_paused,
        "join": sandbox.join,
        "lend_card": sandbox.lend_card,
        "end_sandbox": sandbox.end,
        "open_door": door.open,
        "close_door": door.close,
        "knock": cards.knock,
        "count_bits": cards.count_bits,
    }
    try:
        _send({"id": 0, "result": {}})
        while True:
            for request in decoder.feed(source.read()).messages:
                if request["op"] == "receive":
                    _send({"id": request["id"], "result": {}})
                    files.receive(source.read, **request["args"])
                else:
                    _send({"id": request["id"], **_answer(operations[request["op"]], request)})
    except (Gone, BrokenPipeError):
        pass
    finally:
        if visit.holds:
            visit.wait_to_give_back()


def _answer(operation: Callable[..., Any], request: Message) -> Message:
    try:
        return {"result": operation(**request["args"]) or {}}
    except Refusal as refusal:
        return {"error": "\n".join(refusal.args)}
    except OSError as error:
        return {"error": f"failed in {request['op']}: {error}\nSee `twinbench doctor --connect`."}


def _send(message: Message) -> None:
    write_all(1, encode(message))
