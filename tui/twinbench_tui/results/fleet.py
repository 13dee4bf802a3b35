"""Asks for the fleet that capacity is to be counted in."""

from twinbench.analysis.fleet import Fleet
from twinbench.errors import InputError
from twinbench.plan.units import parse_percent
from twinbench.stats.figures import format_share
from twinbench_tui.content import block
from twinbench_tui.dialogs.ask import Ask
from twinbench_tui.widgets.form import entry


class AskFleet(Ask[Fleet]):
    def __init__(self, before: Fleet | None) -> None:
        shares = (before.utilisation, before.target) if before else (None, None)
        today, target = (format_share(share) if share else "" for share in shares)
        hosts = str(before.hosts) if before else ""
        self._values = {"hosts": hosts, "utilisation": today, "target": target}
        fields = [
            entry(self._values, "hosts", "How many you have today, such as 40."),
            entry(self._values, "utilisation", "Today's, at the peak, such as 60%.", "not given"),
            entry(self._values, "target", "The utilisation that you aim for.", "as today"),
        ]
        super().__init__("Your fleet", block("Hosts of one kind, set up like the control."), fields)

    def accept(self) -> None:
        key, hosts = "hosts", self._values["hosts"].strip()
        try:
            if not hosts.isdecimal() or len(hosts) > 12:
                raise InputError("Write a whole number, such as 40.")
            fleet = Fleet(int(hosts))
            key = "utilisation"
            fleet = Fleet(fleet.hosts, self._read_share(key))
            key = "target"
            fleet = Fleet(fleet.hosts, fleet.utilisation, self._read_share(key))
        except InputError as error:
            self.refuse(key, error)
            self.form.enter(key)
        else:
            self.dismiss(fleet)

    def _read_share(self, key: str) -> float | None:
        text = self._values[key].strip()
        return parse_percent(text) if text else None
