"""The appliance reboots itself for each arm, so each of its runners lives for one boot."""

import secrets
import time
from collections.abc import Callable
from pathlib import Path
from typing import Self

from twinbench.agent.observe import observe, read_parameters
from twinbench.build.boot_files import kernel_folders, microcode_folders
from twinbench.build.integrity import verify_folder
from twinbench.build.microcode import ARCHIVE
from twinbench.errors import Rebooting, RunEnded
from twinbench.host.appliance import machine_name
from twinbench.host.facts import read_facts
from twinbench.machines.metal.boot_menu import BootEntry, reboot_into
from twinbench.machines.metal.ticket import Ticket, leave_ticket, use_ticket, withdraw_ticket
from twinbench.machines.replies import Parameters
from twinbench.mitigations.observation import Observation
from twinbench.model.host import HostFacts
from twinbench.model.records import Attempt
from twinbench.model.spec import Spec
from twinbench.plan.host_settings import HostSettings
from twinbench.plan.model import Arm

_POLL_SECONDS = 0.2


class ApplianceRebooter:
    def boot_for(
        self, run_file: Path, spec: Spec, attempt: Attempt, checkpoint: Callable[[], None]
    ) -> None:
        assert spec.built
        asked, token = HostSettings.of(spec.plan.arm(attempt.arms[0])), secrets.token_hex(4)
        on_xen = spec.measured.host.accelerator == "xen"
        entry = BootEntry(
            "xen" if on_xen else "kvm",
            asked.cmdline,
            asked.xen_cmdline if on_xen else "",
            kernel_folders(spec.built)[asked.kernel] if asked.kernel else None,
            token,
        )
        if asked.microcode:
            verify_folder(folder := microcode_folders(spec.built)[asked.microcode])
            entry = entry._replace(microcode=folder / ARCHIVE)
        ticket = Ticket(run_file=run_file, machine=machine_name(), token=token, attempt=attempt)
        try:
            leave_ticket(ticket)
            reboot_into(entry)
            while True:  # the run stays owned, and so shows as running, until the shutdown ends us
                checkpoint()
                time.sleep(_POLL_SECONDS)
        except BaseException as error:
            if isinstance(error, RunEnded) and error.state == "interrupted":
                raise Rebooting from None
            withdraw_ticket()
            raise

    def take_attempt(self, run_file: Path) -> Attempt | None:
        return ticket.attempt if (ticket := use_ticket(run_file)) else None

    def read_facts(self, arm: Arm) -> HostFacts:
        return read_facts()

    @property
    def kernel(self) -> Self:
        return self

    def observe(self) -> Observation:
        return Observation.model_validate(observe({}))

    def read_parameters(self, names: list[str]) -> Parameters:
        return Parameters.model_validate(read_parameters(names))
