"""Stays up and plays on request, so that no trial pays for starting Python or filling memory."""

import json
import os
import socket
from pathlib import Path

from player import Player
from stage import Work

scratch = Path(os.environ["TB_SCRATCH"])
# On two CPUs a switch would be a wake-up from idle.
os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
footprint = json.loads(Path(os.environ["TB_FOOTPRINT"]).read_text())
player = Player(footprint, scratch, os.environ["TB_DRIVER_ADDRESS"])
os.mkfifo(scratch / "answer")
os.mkfifo(scratch / "request")
while True:
    seconds, *fixed = map(float, (scratch / "request").read_text().split())
    try:
        found = player.trial(Work(*fixed)) if fixed else player.pilot(seconds)
    except OSError as error:
        in_traffic = isinstance(error, (BlockingIOError, ConnectionError, socket.timeout))
        what = "the traffic with the driver broke off" if in_traffic else "a call failed"
        found = {"problem": f"{what}: {error.strerror or error}"}
    (scratch / "answer").write_text("".join(f"{name}={found[name]}\n" for name in found))
