"""The agent as dom0 of an arm's own Xen: it starts the arm's domain, then only passes bytes."""

from __future__ import annotations

import os
import select
from pathlib import Path

from .commands import must_run
from .frames import Message
from .network import find_device
from .system import open_raw, read_text, write_all

_TERMINAL_FILE = Path("/run/domain-terminal")


def observe_xen() -> Message:
    info, _, log = must_run("exec sh boot/xen/start-dom0", timeout=300).partition("\n---\n")
    pairs = (line.partition(":") for line in info.splitlines())
    fields = {name.strip(): value.strip() for name, _, value in pairs}
    return {
        "version": fields.get("xen_version", ""),
        "cmdline": fields.get("xen_commandline", ""),
        "log": log,
    }


def start_domain(config: str, uplink: str | None) -> Message:
    """`uplink` is the MAC address of the card that the domain's own is bridged to."""
    Path("/run/domain.cfg").write_text(config)
    device = find_device(uplink) if uplink else ""
    _TERMINAL_FILE.write_text(must_run("exec sh boot/xen/start-domain", 900, UPLINK=device))
    return {}


def relay(reader: int, writer: int) -> None:
    """Join the controller to the domain's console, until either goes away."""
    terminal = open_raw(read_text(_TERMINAL_FILE))
    other_end = {reader: terminal, terminal: writer}
    while True:
        for source in select.select(list(other_end), [], [])[0]:
            try:
                data = os.read(source, 65536)
            except OSError:  # how a terminal reports that its domain is gone
                return
            if not data:
                return
            write_all(other_end[source], data)
