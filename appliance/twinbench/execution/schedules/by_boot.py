"""Rounds whose arms cannot be up together: the appliance boots itself afresh for each arm.

A runner lives for one boot. It measures the arm that the boot was for, then leaves a ticket and
reboots for the next.
"""

import contextlib
import secrets
import time
from collections.abc import Callable
from typing import NoReturn

from twinbench import paths
from twinbench.agent.observe import observe
from twinbench.build.stored import kernel_folders
from twinbench.errors import FaultError
from twinbench.execution.loop import drop_failing_points, points_due
from twinbench.execution.module_parameters import with_hosts_parameters
from twinbench.execution.retries import ATTEMPTS, store_fault, warn_of_retry
from twinbench.execution.round import Round, complete_round, schedule_round
from twinbench.execution.steering import RunEnded, Steering
from twinbench.host.appliance import machine_name
from twinbench.host.facts import read_facts
from twinbench.machines.metal import boot_menu
from twinbench.machines.metal.ticket import Ticket, leave_ticket, use_ticket, withdraw_ticket
from twinbench.machines.protocols import Lab
from twinbench.mitigations.observation import Observation
from twinbench.model.records import Boot
from twinbench.model.status import Activity
from twinbench.plan.host_settings import host_as_arm
from twinbench.stats.schedule import boot_order
from twinbench.store.writer import RunWriter
from twinbench.verify.host import verify_host

_POLL_SECONDS = 0.2

ArmOpener = Callable[[str], contextlib.AbstractContextManager[Lab]]
"""Given an arm's name, opens a lab with that arm alone."""


class Rebooting(Exception):
    """The runner ends, and the round does not."""


def run_one_boot(writer: RunWriter, steering: Steering, open_arm: ArmOpener) -> None:
    """Returns only when the run is over."""
    failures = 0
    if ticket := use_ticket(writer.path):
        try:
            ticket = _measure_arm(writer, steering, open_arm, ticket)
        except FaultError as error:
            fault, failures = store_fault(writer, error), ticket.failures + 1
            if ticket.round == 1 or failures == ATTEMPTS or not error.may_pass:
                raise
            warn_of_retry(writer, fault)
        else:
            if ticket.arms:
                _reboot(writer, steering, ticket)
            _complete(writer, ticket)
    steering.between_trials()
    if ticket := _begin_round(writer, failures):
        _reboot(writer, steering, ticket)


def _begin_round(writer: RunWriter, failures: int) -> Ticket | None:
    if not (points := points_due(writer)):
        return None
    number = len(writer.round_seconds()) + 1
    order = boot_order([arm.name for arm in writer.spec.plan.arms], number)
    schedule = {"boot_order": order, "trials": schedule_round(writer.spec, number, points)}
    # A round's host is the host as the run found it. Each arm's boot has facts of its own.
    attempt = writer.begin_attempt(number, schedule, writer.latest_host() or read_facts())
    return Ticket(
        run_file=writer.path,
        machine=machine_name(),
        hypervisor="xen" if writer.spec.bench.accelerator == "xen" else "kvm",
        attempt=attempt,
        round=number,
        points=tuple(point.index for point in points),
        arms=tuple(order),
        started=time.time(),
        failures=failures,
    )


def _measure_arm(
    writer: RunWriter, steering: Steering, open_arm: ArmOpener, ticket: Ticket
) -> Ticket:
    spec = writer.spec
    arm, points = spec.plan.arm(ticket.arms[0]), [spec.points[index] for index in ticket.points]
    kernel = host_as_arm(arm).kernel

    def with_host(boot: Boot) -> Boot:
        seen = Observation.model_validate(observe({}))
        seen = with_hosts_parameters(seen, spec.plan, arm, kernel_folders(spec).get(kernel or ""))
        verification = verify_host(
            arm,
            seen,
            boot.verification,
            kernel=spec.kernels[kernel].release if kernel else None,
            usual_cpus=writer.latest_host()["cpus"],
        )
        found = {"host": seen, "host_facts": read_facts(), "verification": verification}
        return boot.model_copy(update=found)

    with open_arm(arm.name) as lab:
        lab.arms[arm.name].prepare()
        Round(writer, lab, steering, ticket.round, points, ticket.attempt).measure(with_host)
    left = {"arms": ticket.arms[1:], "started": ticket.started + steering.paused_seconds}
    return ticket.model_copy(update=left)


def _complete(writer: RunWriter, ticket: Ticket) -> None:
    spec, skipped = writer.spec, writer.status().skipped
    for point in spec.points:
        if point.workload in skipped:  # some arms lack it
            writer.set_aside(ticket.attempt, point.index)
    trials = [
        t for t in writer.trials(ticket.attempt) if spec.points[t.point].workload not in skipped
    ]
    complete_round(writer, ticket.attempt, trials, max(time.time() - ticket.started, 0))
    drop_failing_points(writer)


def _reboot(writer: RunWriter, steering: Steering, ticket: Ticket) -> NoReturn:
    spec = writer.spec
    arm, token = spec.plan.arm(ticket.arms[0]), secrets.token_hex(4)
    host = host_as_arm(arm)
    entry = boot_menu.BootEntry(
        ticket.hypervisor,
        host.cmdline,
        arm.xen_cmdline if ticket.hypervisor == "xen" else "",
        paths.cache() / "kernels" / spec.kernels[host.kernel].folder if host.kernel else None,
        token,
    )
    steering.between_trials()
    writer.update(activity=Activity(phase="booting", detail=f"the host, for arm {arm.name}"))
    writer.flush()
    try:
        leave_ticket(ticket.model_copy(update={"token": token}))
        boot_menu.reboot_into(entry)
        while True:  # the run stays owned, and so shows as running, until the shutdown ends us
            steering.checkpoint()
            time.sleep(_POLL_SECONDS)
    except BaseException as error:
        if isinstance(error, RunEnded) and error.state == "interrupted":
            raise Rebooting from None
        withdraw_ticket()
        raise
