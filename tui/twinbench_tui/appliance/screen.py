"""The appliance itself: where it is, what this boot has to say, and its power."""

import subprocess
from collections.abc import Callable

from textual.app import ComposeResult, SuspendNotSupported
from textual.content import Content

from twinbench.appliance import network
from twinbench.appliance.notices import read_notices
from twinbench.appliance.status import ApplianceStatus, read_status
from twinbench.host.appliance import is_volatile
from twinbench.machines.metal import boot_menu
from twinbench.machines.metal.firmware import vouch_for_boot_order
from twinbench.store.catalog import live_run_files
from twinbench_tui import keys, styles
from twinbench_tui.appliance.scratch import choose_scratch
from twinbench_tui.content import hanging, line, named, titled
from twinbench_tui.dialogs.confirm import confirm
from twinbench_tui.screen import FullScreen, heading
from twinbench_tui.tasks import in_background, tell
from twinbench_tui.widgets.drawing import Drawing, Pager
from twinbench_tui.widgets.footer import footer
from twinbench_tui.widgets.menu import Menu, Option

_LABEL_WIDTH = 9
_SECONDS_FOR_DHCP = (3, 10, 30)
_CHOICES = {  # by their actions
    "app.home": ("Go on", "to the plans and runs"),
    "connect": ("DHCP", "Ask for an address. SSH also needs a key in user-data"),
    "scratch": ("Scratch disk", "Erase one of the host's disks, to hold storage trials"),
    "boots_first": ("Boots first", "Say that the BIOS boots this stick, so plans may reboot"),
    "shell": ("Shell", "Open a root shell; `exit` comes back here"),
    "switch": ("KVM or Xen", "Reboot into the other hypervisor"),
    "reboot": ("Reboot", "Into this hypervisor again"),
    "power_off": ("Power off", "Asks first"),
}


def needs_a_word() -> bool:
    """Whether the operator should see this screen before any other."""
    return bool(read_notices()) or is_volatile()


class ApplianceScreen(FullScreen):
    AUTO_FOCUS = "Menu"
    BINDINGS = [
        keys.OPEN.bind("choose", "Do what is selected", "Choose"),
        keys.NEXT_PART.bind("app.focus_next", "Go to the notices, to scroll them", "Notices"),
        keys.SHELL.bind("shell"),
        keys.POWER_OFF.bind("power_off"),
        *keys.ways_out("Home"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._status: ApplianceStatus | None = None
        self._page = Pager(self._draw, classes="panel")
        self._menu = Menu(classes="panel")

    def compose(self) -> ComposeResult:
        yield Drawing(lambda _: [heading("Appliance")], classes="bar")
        yield from (self._page, self._menu, footer())

    def on_mount(self) -> None:
        self._page.set_title(titled("This boot"))
        self._menu.set_title(titled("What to do"))
        self._menu.offer([Option(key, named(x, 14, about)) for key, (x, about) in _CHOICES.items()])

    def on_screen_resume(self) -> None:
        self._look()

    def _look(self) -> None:
        def found(status: ApplianceStatus) -> None:
            self._status = status
            self._page.redraw()

        in_background(self, read_status, found)

    def _draw(self, width: int) -> list[Content]:
        if self._status is None:
            return [line("Looking at this host.", styles.MUTED)]
        rows = [(name, text, "") for name, text in self._status.describe().items()]
        rows += [("Notice", text, styles.CAUTION) for text in reversed(self._status.notices)]
        return [
            each
            for name, text, style in rows
            for each in hanging(line(name, styles.STRONG), line(text, style), _LABEL_WIDTH, width)
        ]

    async def action_choose(self) -> None:
        await self.run_action(self._menu.selected or "")

    def action_connect(self) -> None:
        in_background(self, network.connect, lambda _: tell(self, "Asking for an address."))
        for seconds in _SECONDS_FOR_DHCP:
            self.set_timer(seconds, self._look)

    def action_scratch(self) -> None:
        choose_scratch(self, self._look)

    def action_shell(self) -> None:
        try:
            with self.app.suspend():
                print("Type exit to return to twinbench.", flush=True)
                subprocess.run(["bash", "--login"], check=False)
        except SuspendNotSupported:
            tell(self, "This terminal cannot be handed to a shell.")
        self._look()

    def action_switch(self) -> None:
        if self._status:
            other: boot_menu.Hypervisor = "xen" if self._status.hypervisor == "kvm" else "kvm"
            self._reboot_into(other)

    def action_reboot(self) -> None:
        if self._status:
            self._reboot_into("kvm" if self._status.volatile else self._status.hypervisor)

    def action_power_off(self) -> None:
        self._go_down("Power off?", boot_menu.power_off)

    def action_boots_first(self) -> None:
        confirm(
            self,
            "Does this host boot the stick first, unasked?",
            "If not, a plan that reboots it will start the host's own system.",
            lambda: in_background(self, vouch_for_boot_order, lambda _: self._look()),
        )

    def _reboot_into(self, hypervisor: boot_menu.Hypervisor) -> None:
        question = f"Reboot into {boot_menu.NAMES[hypervisor]}?"
        self._go_down(question, lambda: boot_menu.reboot_into(boot_menu.BootEntry(hypervisor)))

    def _go_down(self, question: str, act: Callable[[], None]) -> None:
        def ask(measuring: bool) -> None:
            consequence = "Runs and reports are kept."
            if self._status and self._status.volatile:
                consequence = "ALL RUNS AND REPORTS WILL BE LOST, since they are in RAM."
            elif measuring:
                consequence = "A run is going on. It keeps its complete rounds, and can be resumed."
            confirm(self, question, consequence, go)

        def go() -> None:
            in_background(self, act, lambda _: tell(self, "The host is shutting down."))

        in_background(self, lambda: bool(live_run_files()), ask)
