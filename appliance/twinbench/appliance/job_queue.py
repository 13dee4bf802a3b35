"""The plans that user-data names, run one after the other and once on each host."""

import hashlib
from pathlib import Path

from twinbench import paths
from twinbench.appliance.instructions import Instructions, Job
from twinbench.appliance.notices import add_error, add_notice
from twinbench.errors import TwinbenchError
from twinbench.files import write_durably
from twinbench.host.appliance import STATE, at, machine_name
from twinbench.model.requests import Order, RunOptions
from twinbench.plan.model import Frozen
from twinbench.plan.tags import read_tags
from twinbench.plan.units import parse_duration
from twinbench.service.addresses import read_driver, read_link
from twinbench.service.plans import open_plan
from twinbench.service.proposing import propose_run
from twinbench.service.starting import start_run
from twinbench.service.steering import steer
from twinbench.store.summary import summarise

_MOST_RESUMES = 3  # a run that itself takes the host down must not do so for ever


class _Progress(Frozen):
    started: int = 0  # jobs
    run_file: Path | None = None  # of the latest
    resumes: int = 0
    over: bool = False


class JobQueue:
    """Changed orders, or another host, begin anew."""

    def __init__(self, orders: Instructions) -> None:
        self._jobs = orders.run
        digest = hashlib.sha256(orders.model_dump_json(include={"run"}).encode()).hexdigest()
        self._file = at(STATE, f"queue-{machine_name()}-{digest[:12]}.json")
        stored = self._file.read_text() if self._file.exists() else "{}"
        self._progress = _Progress.model_validate_json(stored)

    @property
    def over(self) -> bool:
        return self._progress.over or not self._jobs

    @property
    def has_more(self) -> bool:
        return not self.over and self._progress.started < len(self._jobs)

    def advance(self) -> bool:
        """While nothing runs. True if something does now."""
        if self._resume():
            return True
        for job in self._jobs[self._progress.started :]:
            try:
                run_file = _start(job)
            except TwinbenchError as error:
                run_file = None
                add_error(error, f"Plan {job.plan} was not run: ")
            self._keep(started=self._progress.started + 1, run_file=run_file, resumes=0)
            if run_file:
                add_notice(
                    f"Run {run_file.stem} of plan {job.plan} has started, as user-data asks."
                )
                return True
        self._keep(over=True)
        return False

    def _resume(self) -> bool:
        run_file, resumes = self._progress.run_file, self._progress.resumes
        if not (run_file and run_file.exists() and summarise(run_file).state == "interrupted"):
            return False
        if resumes == _MOST_RESUMES:
            add_notice(f"Run {run_file.stem} is left interrupted, after {resumes} attempts.")
            return False
        self._keep(resumes=resumes + 1)
        try:
            steer([run_file], Order("resume"))
        except TwinbenchError as error:
            add_error(error, f"Run {run_file.stem} was not resumed: ")
            return False
        add_notice(f"Run {run_file.stem} was interrupted, and goes on.")
        return True

    def _keep(self, **changes: object) -> None:
        self._progress = self._progress.changed(**changes)
        write_durably(self._file, self._progress.model_dump_json())


def _start(job: Job) -> Path:
    saved = paths.home() / "plans" / job.plan.removeprefix("plans/")
    plan_file = open_plan(str(saved) if saved.is_file() else job.plan)
    seconds = parse_duration(job.budget) if job.budget else None
    driver, link = job.driver and read_driver(job.driver), job.link and read_link(job.link)
    options = RunOptions(
        job.rounds,
        job.scale,
        seconds,
        driver=driver,
        link=link,
        tags=read_tags(filter(None, [job.tag])),
    )
    given = job.model_dump(exclude={"plan"}, exclude_none=True)
    words = [word for name, value in given.items() for word in (f"--{name}", str(value))]
    command = ["twinbench", "run", job.plan, *words]
    return start_run(propose_run(plan_file, options), options, command, None)[0]
