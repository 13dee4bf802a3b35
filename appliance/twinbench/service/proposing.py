"""A plan, put to each of the hosts that are to run it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from twinbench.errors import HostError, InputError, OptionError, PlanError
from twinbench.machines.host_file import read_host, write_host
from twinbench.machines.local_queue import HERE
from twinbench.machines.registry import open_backend
from twinbench.model.host import Survey
from twinbench.model.requests import PlanFile, RunOptions
from twinbench.planning.hosts import Host
from twinbench.planning.proposal import Proposal, propose, resolve
from twinbench.service.addresses import name_hosts
from twinbench.service.group import at_once, blame_hosts
from twinbench.verify.refusals import Refusal, find_refusals

MOST_HOSTS = 64


class Offer(NamedTuple):
    """One host's answer."""

    name: str
    uri: str | None
    answer: Proposal | HostError

    @property
    def proposal(self) -> Proposal | None:
        return self.answer if isinstance(self.answer, Proposal) else None


def propose_run(plan_file: PlanFile, options: RunOptions) -> list[Offer]:
    """A host that is down is no obstacle while another is up. One that cannot run the plan is."""
    uris = options.uris
    if len(uris) > MOST_HOSTS:
        raise InputError(f"{len(uris)} hosts are too many.", f"Give at most {MOST_HOSTS}.")
    if twice := next((uri for uri in uris if uris.count(uri) > 1), None):
        raise InputError(f"--connect {twice} is given twice.", "Give each host once.")
    asked: Sequence[str | None] = uris or [None]
    answers = at_once(partial(_propose, plan_file, options), asked)
    if isinstance(answers[0], InputError) and len(set(map(repr, answers))) == 1:
        raise answers[0]  # the plan's own mistake
    offers = []
    for name, uri, answer in zip(name_hosts(uris or [HERE]), asked, answers, strict=True):
        if not isinstance(answer, Proposal | HostError):
            raise blame_hosts({name: answer}, len(asked))
        if isinstance(answer, Proposal) and _reboots_here(answer) and len(asked) > 1:
            raise InputError(
                "This plan reboots this machine, which would end the other hosts' runs.",
                "Run it here alone.",
            )
        offers.append(Offer(name, uri, answer))
    if not any(offer.proposal for offer in offers):
        refuse_down(offers)
    return [_warn_if_shared(offer, offers) for offer in offers]


def propose_for_file(plan_file: PlanFile, options: RunOptions, path: Path) -> list[Offer]:
    """For the host that `doctor --save` described there."""
    if options.uris:
        raise InputError("--host and --connect both name a host.", "Give one of them.")
    survey = read_host(path)
    return [Offer(survey.hostname, survey.uri, _propose(plan_file, options, survey))]


def save_host(uri: str | None, path: Path) -> None:
    write_host(open_backend(uri).survey(), path)


def refuse_down(offers: Sequence[Offer]) -> None:
    if down := {x.name: x.answer for x in offers if isinstance(x.answer, HostError)}:
        raise blame_hosts(down, len(offers))


def check_alone(plan_file: PlanFile) -> list[Refusal]:
    """What no host could mend: a mistake is raised, and what would be meaningless is listed."""
    resolve(plan_file, None)
    return find_refusals(plan_file.plan)


def survey_this_host() -> Survey:
    return open_backend(None).survey()


@contextmanager
def naming_options(plan_file: PlanFile) -> Iterator[None]:
    """Nobody has seen the keys of a plan that was made of options."""
    try:
        yield
    except PlanError as error:
        around = (key for key in plan_file.origins if f"{error.key}.".startswith(f"{key}."))
        if not (key := max(around, key=len, default=None)):
            raise
        problem = ": ".join(filter(None, (error.key[len(key) + 1 :], error.problem)))
        raise OptionError(plan_file.origins[key], problem, error.hint) from None


def _propose(plan_file: PlanFile, options: RunOptions, host: Host) -> Proposal:
    with naming_options(plan_file):
        return propose(plan_file, options, host)


def _reboots_here(proposal: Proposal) -> bool:
    return proposal.host.by_boot and not proposal.host.is_remote


def _warn_if_shared(offer: Offer, offers: Sequence[Offer]) -> Offer:
    """Two daemons on one machine do not see each other's guests."""
    names = [each.proposal.host.hostname for each in offers if each.proposal]
    if offer.proposal and offer.proposal.host.machines:
        return offer  # it lets in one run at a time, by whatever name
    if not (proposal := offer.proposal) or (alike := names.count(proposal.host.hostname)) == 1:
        return offer
    warning = (
        f"{alike} of the hosts, this one included, call themselves by the same name. "
        "If they are one machine, their runs may share its cores."
    )
    return offer._replace(answer=replace(proposal, warnings=(*proposal.warnings, warning)))
