"""Find the way to the controller and serve it. `--stdio` serves a local pipe instead."""

from __future__ import annotations

import os
import sys
import time
from pathlib import Path

from .frames import CHANNEL_NAME
from .observe import is_xen_guest
from .server import serve
from .system import open_raw, read_text

_CHANNEL_WAIT_SECONDS = 30


def open_channel() -> int:
    if is_xen_guest():
        # Only a panic should cut into a frame.
        Path("/proc/sys/kernel/printk").write_text("1")
        return open_raw("/dev/hvc0")
    deadline = time.monotonic() + _CHANNEL_WAIT_SECONDS
    while time.monotonic() < deadline:  # the host names its ports after the driver has loaded
        for port in Path("/sys/class/virtio-ports").glob("*"):
            if read_text(port / "name") == CHANNEL_NAME:
                return os.open(f"/dev/{port.name}", os.O_RDWR)
        time.sleep(0.05)
    sys.exit("twinbench: no channel to the controller; this kernel needs virtio_console")


def main() -> None:
    if sys.argv[1:] == ["--stdio"]:
        serve(sys.stdin.fileno(), sys.stdout.fileno())
    else:
        # A workload that exhausts memory must not take its witness with it.
        Path("/proc/self/oom_score_adj").write_text("-500")
        channel = open_channel()
        serve(channel, channel)


if __name__ == "__main__":
    main()
