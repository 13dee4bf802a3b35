"""Whether to start the application at all. Imports no Textual, so asking is quick."""

import os
import re
import sys

# Serial lines and hypervisors' consoles: a first screen takes many seconds to cross one.
_SERIAL_LINE = re.compile(r"/dev/(tty[A-Za-z]+|hvc|xvc)\d+")


def can_draw() -> bool:
    """False on pipes, serial lines and dumb terminals, which get plain lines instead."""
    if not all(map(os.isatty, (0, 1, 2))):
        return False
    terminal = os.environ.get("TERM", "dumb")
    if terminal in ("", "dumb", "unknown") or re.fullmatch(r"vt\d+", terminal):
        return False
    return sys.stderr.encoding.lower() == "utf-8" and not _SERIAL_LINE.fullmatch(os.ttyname(2))
