"""What the appliance does by itself, after each boot and each run. In between, nothing wakes."""

import fcntl
import json

from twinbench import paths
from twinbench.appliance import scratch
from twinbench.appliance.arrival import carry_on
from twinbench.appliance.delivery import deliver_notices, deliver_reports
from twinbench.appliance.instructions import Instructions, read_instructions
from twinbench.appliance.job_queue import JobQueue
from twinbench.appliance.notices import add_notice, noted
from twinbench.files import write_durably
from twinbench.host.appliance import STATE, THIS_BOOT, at, is_volatile, machine_name, scratch_in_use
from twinbench.host.kernel_files import read_text
from twinbench.machines.metal import boot_menu, firmware
from twinbench.machines.metal.ticket import arrive, is_leaving
from twinbench.service.bisecting import continue_after_reboots
from twinbench.service.plans import open_plan
from twinbench.store.catalog import live_run_files


def do_what_is_due() -> None:
    with at(THIS_BOOT, "duties.lock").open("a+") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        first = lock.tell() == 0
        print("done", file=lock, flush=True)
        orders = Instructions()
        with noted():
            orders = read_instructions()
        with noted():
            if first:
                _after_boot(orders)
        if not (is_leaving() or boot_menu.is_going_down() or live_run_files()):
            with noted():
                _while_idle(orders)


def _after_boot(orders: Instructions) -> None:
    _note_cloud_init_errors()
    if orders.boots_first:
        firmware.vouch_for_boot_order()
    with noted():
        scratch.mount_known_scratch()
        if orders.erase_for_scratch and not scratch_in_use():
            scratch.erase_as_ordered(orders.erase_for_scratch)
    if (ticket := arrive()) and carry_on(ticket):
        return
    for plan in sorted((paths.home() / "plans").glob("*.toml")):
        with noted():
            open_plan(plan.stem)
    if orders.hypervisor:
        _switch_to(orders.hypervisor)


def _while_idle(orders: Instructions) -> None:
    deliver_reports()
    queue, hypervisor = JobQueue(orders), boot_menu.current_hypervisor()
    due = not queue.over
    ending = due and orders.power_off
    if boot_menu.current_token() and (queue.has_more or not ending):
        # Whatever comes next must not find the host with an arm's settings.
        if obstacle := firmware.why_no_reboots():  # the stick has moved to another host
            add_notice(f"The host booted with an arm's settings. Reboot it. {obstacle[0]}")
        deliver_notices()
        if not obstacle:
            boot_menu.reboot_into(boot_menu.BootEntry(hypervisor))
        return
    started = continue_after_reboots() or (
        due and orders.hypervisor in (None, hypervisor) and queue.advance()
    )
    deliver_notices()
    if started:
        return
    with noted():
        firmware.release_next_boots()
    if ending and is_volatile():
        add_notice("The host stays on, since powering off would lose the reports.")
    elif ending:
        boot_menu.power_off()


def _switch_to(hypervisor: boot_menu.Hypervisor) -> None:
    tried = at(STATE, f"switching-{machine_name()}")
    failed = tried.exists()
    tried.unlink(missing_ok=True)
    if hypervisor == boot_menu.current_hypervisor():
        return
    if failed:
        add_notice(f"The host did not come up on {hypervisor}, so nothing runs unattended.")
        return
    if obstacle := firmware.why_no_reboots():
        add_notice(f"The host stays off {hypervisor}, and nothing runs. {' '.join(obstacle)}")
        return
    write_durably(tried, "")
    boot_menu.reboot_into(boot_menu.BootEntry(hypervisor))


def _note_cloud_init_errors() -> None:
    stages = json.loads(read_text(at("run/cloud-init/status.json")) or "{}").get("v1", {})
    for stage in (each for each in stages.values() if isinstance(each, dict)):
        warnings = stage.get("recoverable_errors", {}).get("WARNING", ())
        for error in (*stage.get("errors", ()), *warnings):
            add_notice(f"user-data: cloud-init says: {error[:400]}")
