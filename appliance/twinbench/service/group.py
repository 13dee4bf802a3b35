"""One plan on several hosts at once. Each has its own run and runner, so none stops another."""

import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from twinbench.build.cache import Progress
from twinbench.errors import HostError, InputError, TwinbenchError
from twinbench.execution.control import Order
from twinbench.machines.address import is_local, name_hosts
from twinbench.model.spec import Member
from twinbench.model.status import Status
from twinbench.planning.plan_files import PlanFile
from twinbench.planning.proposal import Options, Proposal, propose
from twinbench.service import starting as launch
from twinbench.service.unreached import store_unreached
from twinbench.store.catalog import new_group_files
from twinbench.store.reader import Run

MOST_HOSTS = 64

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


@dataclass(frozen=True)
class Host:
    name: str
    options: Options
    answer: Proposal | HostError


def propose_to_hosts(plan_file: PlanFile, options: Options, uris: Sequence[str]) -> list[Host]:
    """A host that is down is no obstacle. One that cannot run the plan is: it never will."""
    if len(uris) > MOST_HOSTS:
        raise InputError(f"{len(uris)} hosts are too many.", f"Give at most {MOST_HOSTS}.")
    if twice := next((uri for uri in uris if uris.count(uri) > 1), None):
        raise InputError(f"--connect {twice} is given twice.", "Give each host once.")
    asked = [replace(options, uri=uri) for uri in uris]
    answers = _at_once(lambda each: propose(plan_file, each), asked)
    if all(isinstance(each, InputError) for each in answers) and len(set(map(str, answers))) == 1:
        assert isinstance(answers[0], InputError)
        raise answers[0]  # the plan's own mistake
    hosts = []
    for name, each, answer in zip(name_hosts(uris), asked, answers, strict=True):
        if not isinstance(answer, Proposal | HostError):
            raise blame_hosts({name: answer})
        if isinstance(answer, Proposal) and answer.bench.by_boot:
            raise InputError(
                "This plan reboots this machine, which would end the other hosts' runs.",
                "Run it here alone.",
            )
        hosts.append(Host(name, each, answer))
    down = {host.name: host.answer for host in hosts if isinstance(host.answer, HostError)}
    if len(down) == len(hosts):
        raise blame_hosts(down)
    return _warn_of_shared_machines(hosts)


def start_group(
    hosts: Sequence[Host], command: Sequence[str], progress: Progress | None
) -> list[Path]:
    """This machine's own run comes last, so that the others' builds need not wait for it."""
    group, run_files = new_group_files(len(hosts))
    proposals = [host.answer for host in hosts if isinstance(host.answer, Proposal)]
    specs = {
        file: launch.specify_run(host.answer, file.stem, command)
        for host, file in zip(hosts, run_files, strict=True)
        if isinstance(host.answer, Proposal)
    }
    pairs = zip(hosts, run_files, strict=True)
    for host, file in sorted(pairs, key=lambda pair: is_local(pair[0].options.uri or "")):
        member = Member(group=group, host=host.name)
        if isinstance(host.answer, Proposal):
            spec = specs[file].model_copy(update={"member": member})
            launch.launch_run(file, spec, host.answer, progress)
        else:
            store_unreached(file, member, host.options, proposals[0], command, host.answer)
    return run_files


def applies_to(order: Order, status: Status) -> bool:
    """An order to all hosts passes over those on which it has nothing to do."""
    if order.command == "resume":
        return order.rounds is not None or status.state not in ("running", "finished")
    return status.state in (("running",) if order.command == "pause" else ("running", "paused"))


def steer_group(run_files: Sequence[Path], order: Order) -> dict[str, TwinbenchError]:
    """Returns the hosts that did not take the order, each with the reason."""
    due = {}
    for run_file in run_files:
        with Run(run_file) as run:
            if applies_to(order, run.status()):
                due[run.spec.host_name] = run_file
    answers = _at_once(lambda run_file: launch.steer_run(run_file, order), list(due.values()))
    return {name: error for name, error in zip(due, answers, strict=True) if error}


def blame_hosts(errors: Mapping[str, TwinbenchError]) -> TwinbenchError:
    """One error for all. A failure outweighs a tripped gate, as it does on one host."""
    hints = dict.fromkeys(error.hint for error in errors.values() if error.hint)
    joined = TwinbenchError(
        "\n".join(f"{name}: {error.message}" for name, error in errors.items()), "\n".join(hints)
    )
    joined.exit_status = min(error.exit_status for error in errors.values())
    return joined


def _warn_of_shared_machines(hosts: list[Host]) -> list[Host]:
    """Two daemons on one machine do not see each other's guests."""
    machines = {
        host.name: host.answer.bench.hostname for host in hosts if isinstance(host.answer, Proposal)
    }
    warned = []
    for host in hosts:
        alike = [name for name, each in machines.items() if each == machines.get(host.name)]
        if isinstance(host.answer, Proposal) and len(alike) > 1:
            warning = (
                f"{len(alike)} of the hosts, this one included, call themselves by the same name. "
                "If they are one machine, their runs may share its cores."
            )
            warnings = (*host.answer.warnings, warning)
            host = replace(host, answer=replace(host.answer, warnings=warnings))
        warned.append(host)
    return warned


def _at_once(
    work: Callable[[Item], Outcome], items: Sequence[Item]
) -> list[Outcome | TwinbenchError]:
    """In daemon threads: unlike a pool's, Ctrl+C need not wait for a silent host."""
    futures: list[Future[Outcome | TwinbenchError]] = [Future() for _ in items]

    def attempt(item: Item, future: Future[Outcome | TwinbenchError]) -> None:
        try:
            future.set_result(work(item))
        except TwinbenchError as error:
            future.set_result(error)
        except BaseException as error:
            future.set_exception(error)

    for pair in zip(items, futures, strict=True):
        threading.Thread(target=attempt, args=pair, daemon=True).start()
    return [future.result() for future in futures]
