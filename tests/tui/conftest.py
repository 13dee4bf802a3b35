import contextlib

import pytest

from tests.support.runs import MadeUpRun
from tests.tui.viewer import SMALL, Viewer
from twinbench.report.result import read_result
from twinbench.store.reader import Run
from twinbench_tui import feed, steering
from twinbench_tui.app import TwinbenchApp
from twinbench_tui.live.screen import LiveScreen


@pytest.fixture(autouse=True)
def ordinary_terminal(monkeypatch):
    monkeypatch.setenv("TERM", "xterm-256color")
    for name in ("NO_COLOR", "COLORFGBG", "TEXTUAL_THEME"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def make_run(tmp_path):
    with contextlib.ExitStack() as stack:
        yield lambda *args, **options: stack.enter_context(
            MadeUpRun(tmp_path / "3f2a91bc.db", *args, **options)
        )


@pytest.fixture
def view(monkeypatch):
    """Opens the live screen on a run, with a feed that hurries."""
    monkeypatch.setattr(feed, "TICK_SECONDS", 0.05)
    monkeypatch.setattr(feed, "CPU_SHARE", 1)

    @contextlib.asynccontextmanager
    async def open_viewer(run, size=SMALL, leave_when_done=False):
        with Run(run.path) as reader:
            result = read_result(reader)
        app = TwinbenchApp(LiveScreen(result, leave_when_done=leave_when_done))
        async with app.run_test(size=size, notifications=True) as pilot:
            viewer = Viewer(pilot)
            await viewer.sees("Comparisons", "cmdline", "Help")
            await pilot.pause()
            yield viewer

    return open_viewer


@pytest.fixture
def sent(monkeypatch):
    """The commands that would have reached the runner."""
    commands = []
    monkeypatch.setattr(steering, "send_command", lambda _, command: commands.append(command))
    return commands
