"""The private socket through which viewers steer a live run: one JSON line each way."""

import contextlib
import json
import os
import socket
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

from pydantic import TypeAdapter

from twinbench.errors import TwinbenchError
from twinbench.model.requests import Order
from twinbench.store.leftovers import changing_hands
from twinbench.store.ownership import private_file

_TIMEOUT_SECONDS = 10
_MAX_LINE = 4096


def send_order(run_file: Path, order: Order) -> None:
    """Returns once the runner has taken it, which may be before it has taken effect."""
    try:
        with socket.socket(socket.AF_UNIX) as client, _address(run_file) as address:
            client.settimeout(_TIMEOUT_SECONDS)
            client.connect(address)
            client.sendall(json.dumps(order._asdict()).encode() + b"\n")
            if not client.recv(_MAX_LINE):
                raise ConnectionError("no answer")
    except OSError as error:
        raise TwinbenchError(
            f"The runner of {run_file.stem} does not answer.",
            "See whether it is still running with `twinbench runs`.",
        ) from error


def listen(run_file: Path) -> socket.socket:
    """Only the run's owner may call this. Commands wait in the socket until a runner serves it."""
    with changing_hands(run_file):
        private_file(run_file, ".sock").unlink(missing_ok=True)
    listener = socket.socket(socket.AF_UNIX)
    with _address(run_file) as address:
        listener.bind(address)
    private_file(run_file, ".sock").chmod(0o600)
    listener.listen()
    return listener


def serve_orders(listener: socket.socket, handle: Callable[[Order], None]) -> None:
    def loop() -> None:
        while listener.fileno() >= 0:
            with contextlib.suppress(OSError, ValueError), listener.accept()[0] as client:
                client.settimeout(2)
                handle(TypeAdapter(Order).validate_json(client.recv(_MAX_LINE)))
                client.sendall(b'{"ok": true}\n')

    threading.Thread(target=loop, name="control", daemon=True).start()


@contextlib.contextmanager
def _address(run_file: Path) -> Iterator[str]:
    """A socket's path ends at 108 bytes, so go through a descriptor of its folder."""
    path = private_file(run_file, ".sock")
    folder = os.open(path.parent, os.O_PATH)
    try:
        yield f"/proc/self/fd/{folder}/{path.name}"
    finally:
        os.close(folder)
