"""The application, and the way in for the command line.

Screens that bring planning and the builds with them are imported when they are opened.
"""

import asyncio
import contextlib
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from textual.app import App, SystemCommand
from textual.binding import Binding
from textual.filter import LineFilter
from textual.screen import Screen
from textual.scrollbar import ScrollBar, ScrollBarRender

from twinbench.analysis.history import History
from twinbench.host.affinity import off_the_guests_cpus
from twinbench.service.reports import read_results
from twinbench_tui import keys
from twinbench_tui.hosts.screen import screen_for
from twinbench_tui.terminal.colours import ConsoleColours
from twinbench_tui.terminal.glyphs import ConsoleGlyphs, WholeCellBar, is_linux_console
from twinbench_tui.terminal.signals import ending_with_the_terminal
from twinbench_tui.terminal.themes import ANSI_DARK, choose_theme, opposite_theme


class TwinbenchApp(App[None]):
    """Owns what all screens share: the theme, the console's looks and the way out."""

    TITLE = "twinbench"
    CSS_PATH = "app.tcss"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (100, "-wide")]
    VERTICAL_BREAKPOINTS = [(0, "-short"), (32, "-tall")]
    BINDINGS = [
        replace(keys.QUIT_ANYWHERE.bind("quit", show=False), priority=True),
        keys.THEME.bind("light_or_dark", show=False),
    ]

    def __init__(self, first_screen: Screen[None]) -> None:
        theme = choose_theme(os.environ)
        super().__init__(ansi_color=theme.startswith("ansi") or None)
        self.register_theme(ANSI_DARK)
        self.theme = theme
        self.animation_level = "none"  # frames cost CPU time on the host being measured
        self._first_screen = first_screen
        on_console = is_linux_console(os.environ)
        self._console_filters = [ConsoleGlyphs(), ConsoleColours()] if on_console else []
        ScrollBar.renderer = WholeCellBar if on_console else ScrollBarRender

    async def on_mount(self) -> None:
        await self.push_screen(self._first_screen)

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *self._console_filters]

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        """The palette offers what the keys do just now, so a new key needs no second entry."""
        offered = set()
        for node, binding, enabled, _ in screen.active_bindings.values():
            if enabled and binding.tooltip and node is screen and binding.action not in offered:
                offered.add(binding.action)
                yield SystemCommand(
                    binding.description,
                    binding.tooltip,
                    partial(self.run_action, binding.action, node),
                )
        yield SystemCommand("Theme", "Choose other colours", self.action_change_theme)

    def get_key_display(self, binding: Binding) -> str:
        """Consoles lack the sign for Enter, and few people know it."""
        return super().get_key_display(binding).replace("⏎", "enter")

    def action_home(self) -> None:
        from twinbench_tui.home.screen import HomeScreen

        while len(self.screen_stack) > 2:  # Textual's own screen, and our first
            self.pop_screen()
        if not isinstance(self.screen, HomeScreen):
            self.switch_screen(HomeScreen())

    def action_light_or_dark(self) -> None:
        self.theme = opposite_theme(self.current_theme)


def show_home() -> None:
    from twinbench_tui.home.screen import HomeScreen

    asyncio.run(_show(TwinbenchApp(HomeScreen())))


def watch(run_files: Sequence[Path], *, leave_when_done: bool) -> None:
    """Show a run until the operator leaves or, if asked, until shortly after it ends.

    A file that cannot be read raises StoreError before the terminal is taken over.
    """
    results = read_results(run_files)
    with contextlib.ExitStack() as stack:
        for result in results:
            stack.enter_context(off_the_guests_cpus(result.spec.host))
        asyncio.run(_show(TwinbenchApp(screen_for(results, leave_when_done))))


def show_history(history: History) -> None:
    from twinbench_tui.history import HistoryScreen

    asyncio.run(_show(TwinbenchApp(HistoryScreen(history))))


def watch_bisection(file: Path) -> None:
    from twinbench_tui.bisection import BisectionScreen

    asyncio.run(_show(TwinbenchApp(BisectionScreen(file))))


async def _show(app: TwinbenchApp) -> None:
    loop = asyncio.get_running_loop()
    with ending_with_the_terminal(leave=lambda: loop.call_soon_threadsafe(app.exit)):
        await app.run_async()
