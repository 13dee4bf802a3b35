"""Giving up one of the host's disks for storage trials."""

from collections.abc import Callable

from textual.screen import Screen

from twinbench.appliance.disks import Disk
from twinbench.appliance.scratch import erase_for_scratch, offer_disks
from twinbench.errors import InputError
from twinbench_tui import styles
from twinbench_tui.content import block, line
from twinbench_tui.dialogs.ask import AskOne
from twinbench_tui.dialogs.opening import open_dialog
from twinbench_tui.dialogs.picker import Picker
from twinbench_tui.tasks import in_background, tell
from twinbench_tui.widgets.menu import Option


def _ask_to_erase(disk: Disk) -> AskOne[Disk]:
    """Typed out, since no single key should destroy a disk."""

    def read(text: str) -> Disk:
        if text.strip() != disk.path:
            raise InputError(f"Type {disk.path}, or press Esc to keep it.")
        return disk

    text = block("ALL DATA on this disk will be lost.\n", styles.BAD) + "\n" + line(disk.describe())
    return AskOne("Erase this disk?", text, "disk", read, help=f"Type {disk.path} to erase it.")


def choose_scratch(screen: Screen[None], when_ready: Callable[[], object]) -> None:
    def offer(found: list[Disk]) -> None:
        disks = {disk.path: disk for disk in found}
        options = [Option(path, line(disk.describe())) for path, disk in disks.items()]
        if options:
            picker = Picker("Erase which disk, for storage trials?", options)
            open_dialog(
                screen, picker, lambda path: open_dialog(screen, _ask_to_erase(disks[path]), erase)
            )
        else:
            tell(screen, "The host has no writable disk but the boot stick.")

    def erase(disk: Disk) -> None:
        tell(screen, f"Erasing {disk.path}.")
        in_background(screen, lambda: erase_for_scratch(disk), lambda _: when_ready())

    in_background(screen, offer_disks, offer)
