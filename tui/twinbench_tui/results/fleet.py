"""Asks for the fleet that capacity is to be counted in."""

from collections.abc import Sequence
from dataclasses import replace

from twinbench.analysis.capacity.fleet_text import read_fleet
from twinbench.analysis.fleet import Fleet
from twinbench.analysis.result import Result
from twinbench.errors import InputError
from twinbench.plan.units import parse_percent
from twinbench.service.reports import with_fleet
from twinbench.stats.figures import format_share
from twinbench_tui.content import block
from twinbench_tui.dialogs.ask import Ask
from twinbench_tui.widgets.form import entry

_ABOUT = (
    "Hosts that are set up like the control: 40, or 40@9000 with the cost of each. "
    "For one total over a mix: varnish=40@9000, postgres=12@15000."
)


class AskFleet(Ask[Fleet]):
    def __init__(self, before: Fleet | None, results: Sequence[Result]) -> None:
        self._results = results
        shares = (before.utilisation, before.target) if before else (None, None)
        today, target = (format_share(share) if share else "" for share in shares)
        hosts = before.text if before else ""
        self._values = {"hosts": hosts, "utilisation": today, "target": target}
        fields = [
            entry(self._values, "hosts", "How many you have today, in all or for each workload."),
            entry(self._values, "utilisation", "Today's, at the peak, such as 60%.", "not given"),
            entry(self._values, "target", "The utilisation that you aim for.", "as today"),
        ]
        super().__init__("Your fleet", block(_ABOUT), fields)

    def accept(self) -> None:
        key = "hosts"
        try:
            fleet = read_fleet(self._values[key])
            with_fleet(self._results, fleet)  # so that a wrong name is refused in its field
            key = "utilisation"
            fleet = replace(fleet, utilisation=self._read_share(key))
            key = "target"
            fleet = replace(fleet, target=self._read_share(key))
        except InputError as error:
            self.refuse(key, error)
            self.form.enter(key)
        else:
            self.dismiss(fleet)

    def _read_share(self, key: str) -> float | None:
        text = self._values[key].strip()
        return parse_percent(text) if text else None
