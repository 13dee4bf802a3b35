"""Starts and waits for the runs of a campaign."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from twinbench.model.requests import Order
from twinbench.planning.proposal import Proposal
from twinbench.progress import Progress
from twinbench.service.consent import require_consent
from twinbench.service.starting import launch_run
from twinbench.service.steering import steer, tell_if_live, wait_for_runner


class RunLauncher(NamedTuple):
    command: Sequence[str]
    progress: Progress | None  # where there is a terminal
    allow_reboot: bool = False

    def start(self, run_file: Path, proposal: Proposal) -> None:
        require_consent(proposal.host.rebooted, self.allow_reboot)
        launch_run(run_file, proposal.specify(run_file.stem, self.command), proposal, self.progress)

    def resume(self, run_file: Path) -> None:
        steer([run_file], Order("resume", allow_reboot=self.allow_reboot))

    def wait(self, run_file: Path, interrupt: bool = False) -> None:
        if interrupt:
            tell_if_live(run_file, Order("interrupt"))
        wait_for_runner(run_file)
