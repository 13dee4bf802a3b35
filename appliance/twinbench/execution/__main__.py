"""The detached runner. `spawn` starts it, holding its lock, control socket and places."""

import contextlib
import logging
import os
import signal
import socket
import sys
from pathlib import Path

from twinbench.execution.control import serve_orders
from twinbench.execution.job import run_job
from twinbench.execution.queueing import wait_for_turn
from twinbench.execution.secrets import SecretHidingWriter
from twinbench.execution.steering import Steering
from twinbench.host.appliance import is_appliance
from twinbench.model.requests import Order
from twinbench.process import ProgramError, run_program
from twinbench.store.ownership import private_file


def main(run_file: Path, lock: int, listener: int, *places: int) -> None:
    logging.basicConfig(level=logging.DEBUG, format="%(asctime)s %(message)s")
    for descriptor in (lock, listener, *places):
        os.set_inheritable(descriptor, False)  # a daemon that we start must not hold the run
    with SecretHidingWriter(run_file) as writer:
        steering = Steering(writer)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: steering.submit(Order("interrupt")))
        serve_orders(socket.socket(fileno=listener), steering.submit)
        writer.update(pid=os.getpid())
        passed_on = [socket.socket(fileno=place) for place in places]
        is_over = run_job(writer, steering, wait_for_turn(writer, steering, passed_on))
    private_file(run_file, ".sock").unlink(missing_ok=True)
    if is_appliance() and is_over:
        os.close(lock)
        with contextlib.suppress(ProgramError):  # the host is shutting down
            run_program(["systemctl", "start", "--no-block", f"twinbench-next@{os.getpid()}"])


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
