"""Starting a bisection, going on with one, and stopping it."""

import contextlib
import os
import signal
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from twinbench.build.commits import list_commits
from twinbench.build.for_plan import find_own_files
from twinbench.build.rootfs import needs_sudo
from twinbench.campaigns.bisection import has_ended, propose_pair
from twinbench.decoding import decode
from twinbench.errors import InputError
from twinbench.model.bisection import Bisection, Candidate, Search
from twinbench.model.requests import PlanFile, RunOptions
from twinbench.plan.hidden import hide_shared
from twinbench.plan.scales import at_scale
from twinbench.planning.hosts import aim_plan, survey_hosts
from twinbench.planning.proposal import Proposal
from twinbench.progress import Progress
from twinbench.service.building import build_guest
from twinbench.service.consent import require_consent
from twinbench.service.spawn import spawn_detached
from twinbench.store.bisections import (
    bisection_file,
    list_bisections,
    read_bisection,
    save_bisection,
)
from twinbench.store.ownership import is_owned, owning
from twinbench.text import printable
from twinbench.verify.refusals import find_refusals, refuse

_POLL_SECONDS = 0.1


class Commits(NamedTuple):
    tree: Path
    good: str
    bad: str
    config: Path | None = None


class Prepared(NamedTuple):
    bisection: Bisection
    ends: Proposal
    rebooted: Sequence[str]  # machines, for any of its candidates


def plan_for_commits(commits: Commits, workloads: Sequence[str]) -> PlanFile:
    document = {
        "title": printable(
            f"Which commit from {commits.good} to {commits.bad} is the first bad one?"
        ),
        "arms": {"good": {}, "bad": {}},
        "workloads": [{"name": name} for name in workloads],
    }
    return PlanFile.made("bisect", document)


def prepare_bisection(
    plan_file: PlanFile, options: RunOptions, commits: Commits | None, command: Sequence[str]
) -> Prepared:
    """All that can be checked beforehand is."""
    uri = next(iter(options.uris), None)
    plan, host = aim_plan(plan_file, options, uri)
    refuse(plan.source, [each for each in find_refusals(plan) if not each.arms[1:]])
    find_own_files(plan, plan_file.folder)
    emulates = survey_hosts(plan, options, host)[1].emulates(plan)
    scale = options.scale or ("smoke" if emulates else "standard")
    arms = at_scale(plan_file.plan, scale).arms
    row = (Candidate(name=arm.name, parents=(at - 1,) * (at > 0)) for at, arm in enumerate(arms))
    search = Search(
        source=plan.source,
        plan_text=plan_file.text,
        folder=str(plan_file.folder),
        candidates=tuple(row),
        scale=scale,
        uri=uri,
        driver=options.driver,
        link=options.link,
    )
    if commits:
        tree = commits.tree.resolve()
        candidates, good = list_commits(tree, commits.good, commits.bad)
        config = _read_config(commits.config or next(tree.glob(".config"), None))
        search = search.changed(
            candidates=tuple(candidates), good=good, tree=str(tree), config=config
        )
        arms = tuple(arm.changed(kernel="default") for arm in arms)
    ends = propose_pair(search, plan_file.plan, arms[0], arms[-1], are_ends=True)
    others = [propose_pair(search, plan_file.plan, arms[0], arm, False) for arm in arms[1:-1]]
    rebooted = [uri for each in (ends, *others) for uri in each.host.rebooted]
    bisection = Bisection(
        id=os.urandom(4).hex(),
        command=tuple(command),
        title=hide_shared(plan).title,
        tags=options.tags,
        emulated=ends.host.why_emulated is not None,
        margin=ends.plan.stop.margin,
        search=search,
    )
    return Prepared(bisection, ends, rebooted)


def _read_config(path: Path | None) -> str | None:
    if path is None:
        return None
    with InputError.explaining(f"Cannot read {path}", "Give --config a kernel's .config."):
        text = "\n".join(decode(path.read_bytes()).splitlines())
    if "CONFIG_64BIT=y" not in text.splitlines():
        hint = "Give a whole .config for x86-64, such as one from /boot."
        raise InputError(f"{path} does not configure a 64-bit kernel.", hint)
    return text


def start_bisection(
    prepared: Prepared, anew: bool, allow_reboot: bool, progress: Progress | None
) -> Path:
    """Unless `anew`, one that searches the same and has not finished goes on in its place."""
    asked, ends, rebooted = prepared
    alike = (each for each in list_bisections() if each.search == asked.search and not anew)
    last = next(alike, None)
    bisection = last if last and last.state != "finished" else asked
    if bisection is asked or bisection.state != "running":
        require_consent(rebooted, allow_reboot)
        if progress and needs_sudo():  # which a process without a terminal could not ask for
            build_guest(ends.image, progress)
        launch_bisection(bisection, allow_reboot)
    return bisection_file(bisection.id)


def launch_bisection(bisection: Bisection, allow_reboot: bool) -> None:
    with owning(file := bisection_file(bisection.id)) as lock:
        save_bisection(bisection.changed(state="running", failure=None, pid=None, activity=""))
        spawn_detached("twinbench.service.bisector", file, [lock], "reboot" * allow_reboot)


def continue_after_reboots() -> bool:
    """A step that reboots the appliance ends its bisection's process. True if one goes on."""
    for bisection in list_bisections():
        step = bisection.under_way if bisection.state == "interrupted" else None
        if step and has_ended(step):
            launch_bisection(bisection, allow_reboot=False)
            return True
    return False


def stop_bisection(file: Path) -> None:
    """Returns once it has stopped, with its step."""
    told = False
    while is_owned(file):
        if not told and (pid := read_bisection(file).pid):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGINT)
            told = True
        time.sleep(_POLL_SECONDS)
