"""Which arm is running and where, how busy everything is, and who waits for the host."""

from collections.abc import Iterator, Sequence

from textual.content import Content
from textual.widget import Widget

from twinbench.analysis.result import Result
from twinbench.service.queue import Place, list_places
from twinbench_tui import styles
from twinbench_tui.content import GAP, join, left, line, right, roughly, titled, widest
from twinbench_tui.live.loads import Part, list_parts
from twinbench_tui.names import shorten_names
from twinbench_tui.tasks import in_background
from twinbench_tui.watching.pane import Pane

QUEUE_SECONDS = 10.0
_METER, _LOAD, _STEAL, _CPUS = 8, len(" 100%"), len("100.0%"), 11
_SHORTEST_NAME, _LONGEST_NAME = 10, 30
_DOT = Content.styled(" · ", styles.MUTED)


class NowPane(Pane):
    queue: Sequence[Place] = ()


class NowPanel(NowPane):
    """Beside the trials."""

    def draw(self) -> None:
        if not (self.display and (height := self.size.height)):
            return
        arms, others = list_parts(self.result)
        queue = _draw_queue(self.queue, self.result, max(height - len(arms + others) - 1, 1))
        room = max(height - len(queue) - len(others) - 1, 1)
        lines = list(_draw_parts(arms, others, room, self.line_width))
        self.show([*lines, *[Content()] * (len(lines + queue) < height), *queue])
        self.set_title(titled("Now", f"{room} of {len(arms)} arms" if room < len(arms) else ""))


class NowLine(NowPane):
    """Where there is no room for the panel."""

    def draw(self) -> None:
        if self.display:
            waiting = _sum_up(self.queue, self.result)
            self.show([_draw_line(*list_parts(self.result), waiting, self.line_width)])


class QueueWatch:
    """Reads the queue when the run's own place may have changed, and otherwise seldom."""

    def __init__(self, screen: Widget, panes: Sequence[NowPane]) -> None:
        self._screen, self._panes = screen, panes
        self._result: Result | None = None

    def follow(self, result: Result) -> None:
        before, self._result = self._result, result
        if before is None:
            self._screen.set_interval(QUEUE_SECONDS, self._read)
        if before is None or _standing(before) != _standing(result):
            self._read()

    def _read(self) -> None:
        if (result := self._result) and result.live and (host := result.spec.host):
            in_background(self._screen, lambda: list_places(host.uri), self._show)

    def _show(self, queue: Sequence[Place]) -> None:
        for pane in self._panes:
            # A paused run that lets others pass has no place among them.
            pane.queue = queue if any(x.what == pane.result.spec.id for x in queue) else ()
            pane.draw()


def _standing(result: Result) -> object:
    return result.status.state, result.status.activity.ahead


def _draw_parts(arms: list[Part], others: list[Part], room: int, width: int) -> Iterator[Content]:
    """Of more arms than there is `room` for, the page that has the running one."""
    cpus = min(widest(line(x) for x in ("on CPU", *(part.cpus for part in arms + others))), _CPUS)
    name = max(width - 2 - cpus - _METER - _LOAD - _STEAL - 3, 6)
    names = shorten_names((arm.name for arm in arms), name)
    running = next((at for at, arm in enumerate(arms) if arm.running), 0)
    first = max(min(running // room * room, len(arms) - room), 0)
    shown = [arm._replace(name=names[arm.name]) for arm in arms[first : first + room]]

    heading = f"{'':{name + 3}}{'on CPU':{cpus}} {'load':>{_METER + _LOAD}} {'steal':>{_STEAL}}"
    yield Content.styled(heading, styles.MUTED)
    for part in shown + others:
        paused = part in shown and not part.running
        cells = [
            Content.styled("▶" if part.running else " ", styles.ACTIVE),
            left(line(part.name, styles.STRONG * part.running), name),
            left(line(part.cpus), cpus),
            _draw_meter(part.load, paused),
            right(line("" if part.steal is None else f"{part.steal:.1%}"), _STEAL),
        ]
        yield join(Content(" "), cells)


def _draw_meter(load: float | None, paused: bool) -> Content:
    """A paused arm's is that of its latest trials, and gets no bar: it takes no CPU now."""
    if load is None:
        return Content(" " * (_METER + _LOAD))
    if paused:
        return Content.styled(f"{'paused':{_METER}}{load:{_LOAD}.0%}", styles.MUTED)
    full = round(load * _METER)
    return Content.assemble(
        ("━" * full, styles.ACTIVE), ("─" * (_METER - full), styles.MUTED), f"{load:{_LOAD}.0%}"
    )


def _draw_queue(queue: Sequence[Place], result: Result, most: int) -> list[Content]:
    if not queue:
        return []
    own, waiting = result.spec.id, _sum_up(queue, result) or "nothing waits"
    lines = [line("Queue", styles.STRONG) + _DOT + line(waiting)]
    others = [place for place in queue if place.what != own]
    for place in queue if others and len(queue) < most else others:
        takes = "" if place.seconds_left is None else f"up to {roughly(place.seconds_left)}"
        cells = [line(place.what), line(takes, styles.MUTED)]
        cells.append(line("this run", styles.STRONG) if place.what == own else line(place.title))
        marker = Content.styled("▶ " if place.has_turn else "  ", styles.ACTIVE)
        lines.append(marker + join(GAP, filter(None, cells)))
    return lines[:most]


def _sum_up(queue: Sequence[Place], result: Result) -> str:
    """Only the runner knows of runs that other machines have started on its host."""
    own = next((at for at, place in enumerate(queue) if place.what == result.spec.id), 0)
    ahead = max(own, result.status.activity.ahead * result.status.waiting)
    counts = {"ahead": ahead, "behind": max(len(queue) - own - 1, 0)}
    return ", ".join(f"{count} {where}" for where, count in counts.items() if count)


def _name_cpus(cpus: str) -> str:
    return "all CPUs" if cpus == "all" else cpus and f"CPU{'s' * (not cpus.isdecimal())} {cpus}"


def _draw_line(arms: list[Part], others: list[Part], waiting: str, width: int) -> Content:
    """The running arm's name gives way first, since the line below has it too."""
    running = next((arm for arm in arms if arm.running), None)
    busy = [running._replace(name="arm"), *others] if running else []
    loads = ", ".join(f"{x.name} {x.load:.0%}" for x in busy if x.load is not None)
    said = [
        _name_cpus(running.cpus) if running else "",
        loads and f"load: {loads}",
        f"steal {running.steal:.1%}" if running and running.steal is not None else "",
        waiting and f"queue: {waiting}",
    ]
    figures = join(_DOT, [line(text) for text in said if text])
    room = min(width - figures.cell_length - len("▶  · "), _LONGEST_NAME)
    if not running or room < min(len(running.name), _SHORTEST_NAME):
        return figures
    name = line(shorten_names((arm.name for arm in arms), room)[running.name], styles.STRONG)
    return Content.styled("▶ ", styles.ACTIVE) + join(_DOT, filter(None, (name, figures)))
