"""A screen that follows runs, and can leave by itself once they are over."""

from collections.abc import Sequence

from textual.screen import Screen
from textual.timer import Timer

from twinbench.analysis.result import Result
from twinbench.host.affinity import make_way_for
from twinbench_tui.feed import Feed
from twinbench_tui.screen import FullScreen

LINGER_SECONDS = 2.0


class FollowingScreen(FullScreen):
    """Is sent the messages of a feed for each run."""

    def __init__(self, results: Sequence[Result], leave_when_done: bool) -> None:
        super().__init__()
        self._feeds = [Feed(result, self.post_message) for result in results]
        self._live_hosts = [result.spec.host for result in results if result.live]
        self._leave_when_done = leave_when_done
        self._leaving: Timer | None = None

    def on_mount(self) -> None:
        for feed in self._feeds:
            feed.start()
        for host in self._live_hosts:
            make_way_for(host)

    def on_unmount(self) -> None:
        for feed in self._feeds:
            feed.close()

    def leave_if_asked(self) -> None:
        if self._leave_when_done and self._leaving is None:
            self._leaving = self.set_timer(LINGER_SECONDS, self.app.exit)

    def stay(self) -> None:
        """An operator who has turned to something else is not thrown out when the run ends."""
        self._leave_when_done = False
        if self._leaving:
            self._leaving.stop()

    def turn_to(self, screen: Screen[None]) -> None:
        self.stay()
        self.app.push_screen(screen)
