import os

import pytest

from twinbench_tui.terminal.fitness import can_draw


@pytest.mark.parametrize(
    ("device", "term", "expected"),
    [
        ("/dev/pts/3", "xterm-256color", True),
        ("/dev/tty1", "linux", True),
        ("/dev/pts/3", "dumb", False),
        ("/dev/console", "vt220", False),
        ("/dev/ttyS0", "xterm", False),
        ("/dev/hvc0", "xterm", False),
        (None, "xterm", False),
    ],
)
def test_only_a_fast_and_capable_terminal_is_drawn_on(monkeypatch, device, term, expected):
    monkeypatch.setenv("TERM", term)
    monkeypatch.setattr(os, "isatty", lambda _: device is not None)
    monkeypatch.setattr(os, "ttyname", lambda _: device)
    assert can_draw() is expected
