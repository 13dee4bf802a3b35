"""A bisection's steps, one after another. Each is an ordinary run with a runner of its own."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from twinbench.analysis.result import Result
from twinbench.analysis.rows import Row
from twinbench.analysis.steps import answer_step, list_costs
from twinbench.build.commits import BrokenCommit
from twinbench.campaigns.launcher import Launcher
from twinbench.errors import RefusedError, RunEnded, TwinbenchError
from twinbench.model.bisection import Bisection, Followed, Search, Step
from twinbench.model.requests import PlanFile, RunOptions
from twinbench.model.spec import BisectionStep
from twinbench.model.status import Budget
from twinbench.plan.model import Arm, Comparison, Plan
from twinbench.plan.reader import read_plan
from twinbench.planning.proposal import Proposal, propose
from twinbench.stats.bisection import MOST_ROUNDS, Move, Outcome, choose_move
from twinbench.store.bisections import save_bisection
from twinbench.store.catalog import new_run_file, run_file_of
from twinbench.store.ownership import is_owned
from twinbench.store.reader import Run
from twinbench.store.results import read_result
from twinbench.workloads.points import count_family, renumber

BuildCommit = Callable[[str], Path]


def propose_pair(search: Search, plan: Plan, control: Arm, arm: Arm, are_ends: bool) -> Proposal:
    arms = tuple(each.changed(optional=False) for each in (control, arm))
    pair = Comparison(control=control.name, arm=arm.name)
    plan = plan.changed(arms=arms, comparisons=(pair,), interactions=(), study=None, checker=False)
    options = RunOptions(scale=search.scale, driver=search.driver, link=search.link)
    plan_file = PlanFile(plan, search.plan_text, Path(search.folder))
    return propose(plan_file, options, search.uri, must_differ=are_ends)


class Bisector:
    """Every change is stored at once, so it can be killed at any moment."""

    def __init__(self, bisection: Bisection, launcher: Launcher, build: BuildCommit) -> None:
        self.bisection, self._launcher, self._build = bisection, launcher, build
        self._search, self._lineage = bisection.search, bisection.search.lineage
        self._plan = read_plan(self._search.plan_text, self._search.source)

    def update(self, **changes: object) -> None:
        self.bisection = self.bisection.changed(**changes)
        save_bisection(self.bisection)

    def run(self) -> Outcome:
        if step := self.bisection.under_way:
            self._go_on(step)
        while True:
            known = self.bisection
            move = choose_move(self._lineage, known.answers, known.skipped, known.margin)
            if isinstance(move, Outcome):
                return move
            arms = [self._make_arm(at) for at in (move.pair.control, move.pair.arm)]
            if arms[0] and arms[1]:
                self._begin(move, arms[0], arms[1])

    def _make_arm(self, at: int) -> Arm | None:
        candidate = self._search.candidates[at]
        if not candidate.commit:
            return self._plan.arm(candidate.name)
        try:
            kernel = self._build(candidate.commit)
        except BrokenCommit as error:
            self._skip(at, error.message, error.hint)
            return None
        return self._plan.arms[0].changed(name=candidate.name, kernel=str(kernel))

    def _skip(self, at: int, reason: str, hint: str | None = None) -> None:
        if at in (self._lineage.good, self._lineage.bad):
            raise RefusedError(
                f"{self.bisection.name(at)} is an end of the search, and {reason}",
                hint or "Mend that, or choose another end.",
            )
        self.update(skipped=self.bisection.skipped | {at: reason})

    def _begin(self, move: Move, control: Arm, arm: Arm) -> None:
        known, followed = self.bisection, self.bisection.followed
        title = (
            f"Bisection {known.id}, step {len(known.steps) + 1}: {arm.name} against {control.name}"
        )
        plan = self._plan.changed(title=title)
        proposal = self._propose(plan, control, arm)
        points = proposal.points
        family = move.question.family * (1 if followed else count_family(proposal.plan, points))
        question, file = move.question.changed(family=family), new_run_file()
        proposal = replace(
            proposal,
            budget=Budget(rounds=proposal.plan.stop.max_rounds or MOST_ROUNDS),
            tags=known.tags,
            step=BisectionStep(
                bisection=known.id, question=question, metric=followed.metric if followed else None
            ),
        )
        step = Step(run=file.stem, pair=move.pair, question=question, suspects=move.suspects)
        self.update(steps=(*known.steps, step), activity="")
        self._launcher.start(file, proposal)
        self._finish(step)

    def _propose(self, plan: Plan, control: Arm, arm: Arm) -> Proposal:
        """Later steps measure what the ends did, whatever a plan of their own two arms would."""
        followed = self.bisection.followed
        if not followed:
            return propose_pair(self._search, plan, control, arm, are_ends=True)
        with Run(run_file_of(next(x.run for x in self.bisection.steps if x.costs))) as ends:
            first, point = ends.spec.plan.arms[0], ends.spec.points[followed.point]
            files, containers = ends.files(), ends.spec.measured.build.containers
        if first.copies and not any(each.copies for each in plan.arms):
            control, arm = (
                x.changed(copies=first.copies, vcpus=x.vcpus or first.vcpus) for x in (control, arm)
            )
        proposal = propose_pair(self._search, plan, control, arm, are_ends=False)
        if proposal.files != files:
            raise RefusedError(
                "The workloads' files have changed since this bisection began.",
                "Put them back, or start another with --anew.",
            )
        return replace(proposal, points=renumber([point]), containers=containers)

    def _go_on(self, step: Step) -> None:
        if not (file := run_file_of(step.run)).exists():  # it was killed before its run began
            self.update(steps=self.bisection.steps[:-1])
            return
        if not (is_owned(file) or has_ended(step)):
            self._launcher.resume(file)
        self._finish(step)

    def _finish(self, step: Step) -> None:
        try:
            self._launcher.wait(file := run_file_of(step.run))
        except KeyboardInterrupt:
            self._launcher.wait(run_file_of(step.run), interrupt=True)
            raise
        result = _read(file)
        if broken := _find_broken(result):
            name, reason = broken
            self.update(steps=(*self.bisection.steps[:-1], step.changed(over=True)))
            self._skip(
                step.pair.arm if name == result.arms[1].arm.name else step.pair.control, reason
            )
        elif failure := result.status.failure:
            error = TwinbenchError(f"Run {step.run} failed. {failure.message}", failure.hint)
            error.exit_status = failure.exit_status
            raise error
        elif result.status.state != "finished":
            raise RunEnded("stopped" if result.status.state == "stopped" else "interrupted")
        else:
            self._take_answer(step, result)

    def _take_answer(self, step: Step, result: Result) -> None:
        rows = answer_step(result.spec, result.deltas)
        doubts = [
            x.judgement.doubt if list_costs(x) else x.rules.unfit or f"{x.label} has no valid round"
            for x, _ in rows
        ]
        rows = [each for each in rows if list_costs(each[0])]
        # A bottleneck can hide a change, and ends that seem alike would then end the search.
        if not rows or (step.pair.kind == "ends" and any(doubts) and not any(x for _, x in rows)):
            cause = next(filter(None, doubts), "it has no valid round")
            raise RefusedError(
                f"Run {step.run} cannot tell good from bad: {cause}.",
                f"See `twinbench report {step.run}`, mend the cause, and start again with --anew.",
            )

        def rank(found: tuple[Row, bool | None]) -> tuple[bool, bool, float]:
            """If none is surely worse, one that is still open speaks for the run."""
            costs = list_costs(found[0])
            return found[1] is True, found[1] is None, sum(costs) / len(costs)

        row, _ = max(rows, key=rank)
        better = row.metric.better or "lower"
        chosen = Followed(
            point=row.point.index, label=row.label, metric=row.metric.name, better=better
        )
        answered = step.changed(costs=tuple(list_costs(row)), over=True)
        self.update(
            steps=(*self.bisection.steps[:-1], answered), followed=self.bisection.followed or chosen
        )


def _find_broken(result: Result) -> tuple[str, str] | None:
    """The arm that alone kept the run from an answer, and how."""
    status, causes = result.status, {}
    if status.failure:
        # The host, or its operator, can end a guest too.
        if (name := status.failure.arm) and all(fault.own for fault in status.faults[-1:]):
            causes[name] = f"it does not run: {status.failure.message.splitlines()[0]}"
        for arm in result.arms:
            for problem in arm.boot.verification.problems[:1] if arm.boot else ():
                causes[arm.arm.name] = f"it is not as asked: {problem.setting}: {problem.reason}"
    elif status.state == "finished" and not any(row.history for row in result.judged_rows):
        for _, name, _, reason in result.records.invalid:
            causes[name] = f"its trials fail: {result.hider.hide_in_text(reason)}"
    return causes.popitem() if len(causes) == 1 else None


def has_ended(step: Step) -> bool:
    """In a way that lets the search go on without another try at its run."""
    if not (file := run_file_of(step.run)).exists():
        return False
    result = _read(file)
    return result.status.state == "finished" or _find_broken(result) is not None


def _read(run_file: Path) -> Result:
    with Run(run_file) as run:
        return read_result(run)
