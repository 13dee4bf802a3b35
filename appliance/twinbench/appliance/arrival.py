"""After a planned reboot: did the host come up as the run asked?"""

from twinbench.appliance.notices import add_notice
from twinbench.host.appliance import machine_name
from twinbench.machines.metal.boot_menu import current_token
from twinbench.machines.metal.ticket import Ticket
from twinbench.model.status import Activity, Failure
from twinbench.plan.host_settings import HostSettings
from twinbench.service.spawn import spawn_runner
from twinbench.store.ownership import owning
from twinbench.store.writer import RunWriter


def carry_on(ticket: Ticket) -> bool:
    """Start the run's next runner, unless GRUB fell back to its default entry: that fails it."""
    if ticket.machine != machine_name():
        add_notice(f"Run {ticket.run_file.stem} is another host's, and stays interrupted.")
        return False
    with owning(ticket.run_file) as lock:
        if current_token() == ticket.token:
            spawn_runner(ticket.run_file, lock)
            return True
        with RunWriter(ticket.run_file) as writer:
            arm = writer.spec.plan.arm(ticket.attempt.arms[0])
            host = HostSettings.of(arm)
            microcode = host.microcode and f"microcode {host.microcode}"
            asked = ", ".join(
                filter(None, (host.kernel, host.cmdline, host.xen_cmdline, microcode))
            )
            failure = Failure(
                message=f"The host did not come up for arm {arm.name} ({asked or 'no setting'}), "
                "and fell back to its default entry.",
                hint="Watch the console during that boot, and correct the arm. If the power "
                f"failed just then, `twinbench resume {writer.spec.id}` tries again.",
                arm=arm.name,
            )
            writer.discard_unfinished(failure.message)
            writer.update(state="failed", failure=failure, activity=Activity())
            writer.flush()
            add_notice(f"Run {writer.spec.id} failed: {failure.message}")
        return False
