"""A bisection's file: what it searches, and its steps so far."""

from datetime import UTC, datetime
from typing import Literal

from pydantic import Field

from twinbench.model.status import Failure, State
from twinbench.plan.model import Frozen, Scale
from twinbench.stats.bisection import Answer, Outcome, Pair, Question
from twinbench.stats.lineage import Lineage


class Candidate(Frozen):
    name: str  # of its arm
    parents: tuple[int, ...]
    commit: str | None = None
    title: str = ""  # of that


class Search(Frozen):
    """All that was asked. The same again goes on where this one was."""

    source: str
    plan_text: str  # over commits, its two arms stand for any two
    folder: str
    candidates: tuple[Candidate, ...]  # each after its parents, and the bad one last
    good: int = 0
    tree: str | None = None  # of git
    config: str | None = None  # the text that its kernels are configured from
    scale: Scale
    uri: str | None = None
    driver: str | None = None
    link: str | None = None

    @property
    def lineage(self) -> Lineage:
        return Lineage([each.parents for each in self.candidates], self.good)


class Followed(Frozen):
    """The metric that the ends surely differ in."""

    point: int  # of the plan
    label: str  # as it may be shown
    metric: str
    better: Literal["lower", "higher"]


class Step(Frozen):
    run: str
    pair: Pair
    question: Question
    suspects: int  # before it
    costs: tuple[float, ...] = ()  # once it has ended with some
    over: bool = False


class Bisection(Frozen):
    format: Literal[1] = 1
    id: str
    created: str = Field(default_factory=lambda: datetime.now(UTC).isoformat("T", "milliseconds"))
    command: tuple[str, ...]
    title: str
    tags: tuple[str, ...] = ()
    emulated: bool
    margin: float
    search: Search
    state: State = "running"
    pid: int | None = None
    activity: str = ""  # between steps
    failure: Failure | None = None
    followed: Followed | None = None
    steps: tuple[Step, ...] = ()
    skipped: dict[int, str] = {}  # candidate -> why it cannot be measured
    outcome: Outcome | None = None

    @property
    def answers(self) -> dict[Pair, Answer]:
        return {step.pair: Answer(step.question, step.costs) for step in self.steps if step.costs}

    @property
    def under_way(self) -> Step | None:
        return next((step for step in self.steps if not step.over), None)

    @property
    def culprit(self) -> Candidate | None:
        if self.outcome and self.outcome.ending == "found":
            return self.search.candidates[self.outcome.suspects[0]]
        return None

    def name(self, candidate: int) -> str:
        return self.search.candidates[candidate].name
