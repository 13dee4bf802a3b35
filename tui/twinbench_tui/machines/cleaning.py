"""`twinbench clean` for one machine: it looks, asks, and only then removes."""

from collections.abc import Sequence

from twinbench.machines.protocols import Item
from twinbench.plan.units import format_size
from twinbench.service.clean.items import Inventory
from twinbench.service.clean.tidy import tidy
from twinbench.service.saved_machines import read_machine
from twinbench.text import plural
from twinbench_tui import styles
from twinbench_tui.content import block, line
from twinbench_tui.dialogs.confirm import confirm
from twinbench_tui.dialogs.page import TextPage
from twinbench_tui.screen import FullScreen
from twinbench_tui.tasks import in_background, tell

_MOST_LISTED = 5


def offer_clean(screen: FullScreen, saved: str) -> None:
    def look(remove: bool) -> Inventory:
        return tidy(read_machine(saved), remove=remove, images=False, finished=False)

    def ask(found: Inventory) -> None:
        screen.app.clear_notifications()
        if not found.items:
            screen.push_if_active(_describe(saved, found))
        elif screen.is_active:
            lines = [f"Killed runs and builds have left these, on {saved} or here:"]
            lines += (f"{item.kind}: {item.name}" for item in found.items[:_MOST_LISTED])
            if more := len(found.items[_MOST_LISTED:]):
                lines.append(f"and {more} more")
            confirm(screen, f"Remove {_count(found.items)}?", "\n".join(lines), remove)

    def remove() -> None:
        tell(screen, "Removing…")
        in_background(screen, lambda: look(True), removed)

    def removed(found: Inventory) -> None:
        screen.app.clear_notifications()
        screen.app.push_screen(_describe(saved, found))

    tell(screen, "Looking for leftovers…")
    in_background(screen, lambda: look(False), ask)


def _describe(saved: str, found: Inventory) -> TextPage:
    problems = [*found.problems, *filter(None, (item.problem for item in found.items))]
    lines = [block(f"✗ {text}", styles.BAD) for text in problems]
    if removed := [item for item in found.items if item.removed]:
        lines.append(line(f"Removed {_count(removed)}:", styles.STRONG))
        lines += (line(f"{item.kind}: {item.name}") for item in removed)
    elif not problems:
        lines.append(line("Found nothing to remove."))
    lines += (line(f"Kept: {text[0].lower()}{text[1:]}") for text in found.kept)
    return TextPage(f"Clean {saved}", lines)


def _count(items: Sequence[Item]) -> str:
    return f"{plural(len(items), 'item')}, {format_size(sum(item.size for item in items))}"
