import contextlib
import shutil
import threading

import pytest

from tests.support.made_up_host import MadeUpHost, keep_from_libvirt
from tests.support.runs import MadeUpRun
from tests.tui.ssh import register_ssh
from tests.tui.viewer import SMALL, Viewer
from twinbench import paths
from twinbench.host.affinity import use_all_cpus
from twinbench.service import steering
from twinbench.store.reader import Run
from twinbench.store.results import read_result
from twinbench_tui import feed
from twinbench_tui.app import TwinbenchApp
from twinbench_tui.compose import screen as composing
from twinbench_tui.detail import screen as detail
from twinbench_tui.home import lists
from twinbench_tui.home.screen import HomeScreen
from twinbench_tui.live.screen import LiveScreen
from twinbench_tui.machines import screen as machines
from twinbench_tui.starting.builds import BUILDS

TINY = """
title = "A tiny plan"
arms.off = {cmdline = "pti=off", env.COST = 100}
arms.on = {cmdline = "pti=on", env.COST = 120}
workloads = ["syscall", {name = "job", run = "true", trials = 2, warmup = 0}]
stop.max_rounds = 2
"""


@pytest.fixture(autouse=True)
def ordinary_terminal(monkeypatch):
    monkeypatch.setenv("TERM", "xterm-256color")
    for name in ("NO_COLOR", "COLORFGBG", "TEXTUAL_THEME"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(autouse=True)
def apart_from_this_machine(tmp_path, monkeypatch):
    monkeypatch.setenv("TWINBENCH_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("TWINBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    keep_from_libvirt(monkeypatch)
    yield
    use_all_cpus()
    BUILDS.clear()


@pytest.fixture
def whole_steps(monkeypatch):
    """The feed looks between a made-up run's steps, so a test never sees half of one."""
    turn = threading.RLock()

    def in_turn(method):
        def call(*args, **options):
            with turn:
                return method(*args, **options)

        return call

    monkeypatch.setattr(feed.Follower, "look", in_turn(feed.Follower.look))
    for step in ("add_rounds", "begin_round", "measure", "complete_round", "end"):
        monkeypatch.setattr(MadeUpRun, step, in_turn(getattr(MadeUpRun, step)))


@pytest.fixture
def hurry(monkeypatch, whole_steps):
    monkeypatch.setattr(feed, "TICK_SECONDS", 0.05)
    monkeypatch.setattr(feed, "TRIALS_SECONDS", 0)
    monkeypatch.setattr(lists, "POLL_SECONDS", 0.1)
    monkeypatch.setattr(detail, "POLL_SECONDS", 0.1)
    monkeypatch.setattr(composing, "QUIET_SECONDS", 0.05)
    monkeypatch.setattr(machines, "REST_SECONDS", 0.05)


@pytest.fixture
def make_run():
    with contextlib.ExitStack() as stack:
        yield lambda *args, name="3f2a91bc", **options: stack.enter_context(
            MadeUpRun(paths.home() / "runs" / f"{name}.db", *args, **options)
        )


@pytest.fixture
def host(tmp_path, monkeypatch):
    """Only the demo is shipped to it, which keeps the estimates short."""
    shipped = tmp_path / "shipped"
    shipped.mkdir()
    shutil.copy(paths.SHIPPED_PLANS / "demo.toml", shipped)
    monkeypatch.setattr(paths, "SHIPPED_PLANS", shipped)
    with contextlib.closing(MadeUpHost(monkeypatch)) as host:
        yield host


@pytest.fixture
def ssh(host, monkeypatch):
    return register_ssh(monkeypatch)


@pytest.fixture
def save_plan():
    def save_plan(name="tiny", text=TINY):
        (paths.home() / "plans").mkdir(parents=True, exist_ok=True)
        (paths.home() / "plans" / f"{name}.toml").write_text(text)

    return save_plan


@pytest.fixture
def home(host, hurry):
    @contextlib.asynccontextmanager
    async def open_home(size=SMALL):
        async with TwinbenchApp(HomeScreen()).run_test(size=size, notifications=True) as pilot:
            viewer = Viewer(pilot)
            await viewer.sees("demo", "can measure")
            await viewer.until(lambda: "Reading…" not in viewer.text)
            yield viewer

    return open_home


@pytest.fixture
def view(hurry):
    """Opens the live screen on a run."""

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
    monkeypatch.setattr(steering, "_steer_run", lambda _, order, __: commands.append(order.command))
    return commands
