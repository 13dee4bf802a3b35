"""Sends commands to a run's runner from a thread, since it may be slow to answer."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from textual.message import Message

from twinbench.errors import TwinbenchError
from twinbench.runner.control import Command, send_command


@dataclass
class Refused(Message):
    error: TwinbenchError


def steer(run_file: Path, command: Command, post: Callable[[Message], object]) -> None:
    """Success shows in the run's file. Only a failure is posted."""

    def send() -> None:
        try:
            send_command(run_file, command)
        except TwinbenchError as error:
            post(Refused(error))

    threading.Thread(target=send, name="steering", daemon=True).start()
