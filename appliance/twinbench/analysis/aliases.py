"""Other names for the arms, factors, levels and workloads that spell a value or a machine."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from twinbench.plan.hidden import Hidden
from twinbench.plan.model import Arm, Comparison, Plan, PublishedFigure
from twinbench.workloads.points import Point


class Aliases:
    """One name has one alias in all the plans, so that runs side by side still line up."""

    def __init__(self, plans: Sequence[Plan], places: Sequence[str]) -> None:
        taken = {name for plan in plans for name, _ in _list_names(plan)}
        free = (name for n in itertools.count(1) if (name := f"renamed-{n}") not in taken)
        telling = dict.fromkeys(name for plan in plans for name in _find_telling(plan, places))
        self._aliases = dict(zip(telling, free, strict=False))
        arms = {arm.name for plan in plans for arm in plan.arms if self.of(arm.name) != arm.name}
        names = "|".join(map(re.escape, sorted(arms, key=len, reverse=True))) or "(?!)"
        self._mention = re.compile(rf"(?<=\b[Aa]rm )({names})(?![\w/])|(?<=\barms )(.+?)(?=:)")

    def of(self, name: str) -> str:
        """A crossed arm's name is its levels, joined by slashes."""
        return "/".join(self._aliases.get(part, part) for part in name.split("/"))

    def in_text(self, text: str) -> str:
        """The runner's messages put "arm" or "arms" before a name, which may be a mere number."""
        return self._mention.sub(
            lambda match: " and ".join(map(self.of, match[0].split(" and "))), text
        )

    def in_plan(self, plan: Plan) -> Plan:
        arms = (
            arm.changed(name=self.of(arm.name), levels=self._in_levels(arm)) for arm in plan.arms
        )
        interactions = (
            each.changed(
                factor=self.of(each.factor),
                across=self.of(each.across),
                first=self._in_pair(each.first),
                second=self._in_pair(each.second),
            )
            for each in plan.interactions
        )
        return plan.changed(
            arms=tuple(arms),
            comparisons=tuple(map(self._in_pair, plan.comparisons)),
            interactions=tuple(interactions),
            study=plan.study
            and plan.study.changed(figures=tuple(map(self._in_figure, plan.study.figures))),
        )

    def in_point(self, point: Point) -> Point:
        name = self.of(point.workload)
        label = name + point.label.removeprefix(point.workload)
        return point.changed(workload=name, label=label)

    def in_document(self, document: dict[str, Any], plan: Plan) -> dict[str, Any]:
        """The names in a plan's TOML. `compare` may spell them in another case."""
        renamed = dict(document)
        if "arms" in document:
            renamed["arms"] = self._in_keys(document["arms"])
            for arm in plan.arms:
                if arm.levels:
                    renamed["arms"][self.of(arm.name)]["levels"] = self._in_levels(arm)
        if "factors" in document:
            factors = self._in_keys(document["factors"])
            renamed["factors"] = {name: self._in_keys(levels) for name, levels in factors.items()}
        if "compare" in document:
            renamed["compare"] = [[self.of(x.control), self.of(x.arm)] for x in plan.comparisons]
        if plan.study and plan.study.figures:
            figures = map(self._in_figure, plan.study.figures)
            for table, figure in zip(renamed["study"]["figures"], figures, strict=True):
                for key, pair in {"compare": figure.compare, "against": figure.against}.items():
                    if pair and key in table:
                        table[key] = [pair.control, pair.arm]
        return renamed

    def _in_figure(self, figure: PublishedFigure) -> PublishedFigure:
        return figure.changed(
            workload=tuple(map(self.of, figure.workload)),
            compare=figure.compare and self._in_pair(figure.compare),
            against=figure.against and self._in_pair(figure.against),
        )

    def _in_keys(self, table: Mapping[str, Any]) -> dict[str, Any]:
        return {self.of(name): value for name, value in table.items()}

    def _in_levels(self, arm: Arm) -> dict[str, str]:
        return {self.of(factor): self.of(level) for factor, level in arm.levels.items()}

    def _in_pair(self, pair: Comparison) -> Comparison:
        return Comparison(control=self.of(pair.control), arm=self.of(pair.arm))


def _list_names(plan: Plan) -> Iterator[tuple[str, Sequence[Arm]]]:
    """Each name, and the arms whose own values it may be derived from."""
    for arm in plan.arms:
        if arm.name != "/".join(arm.levels.values()):
            yield arm.name, [arm]
        for factor, level in arm.levels.items():
            yield factor, [arm]
            yield level, [each for each in plan.arms if each.levels[factor] == level]
    yield from ((entry.name, ()) for entry in plan.workloads)


def _find_telling(plan: Plan, places: Sequence[str]) -> Iterator[str]:
    hidden, shared = Hidden(plan, everything=True), _find_common(plan.arms)
    for name, arms in _list_names(plan):
        own = [value for _, value in _find_common(arms) - shared]
        if hidden.in_written(name) != name or any(_spells(name, x) for x in (*own, *places)):
            yield name


def _find_common(arms: Sequence[Arm]) -> set[tuple[str, str]]:
    return set.intersection(*(set(arm.env.items()) for arm in arms)) if arms else set()


def _spells(name: str, value: str) -> bool:
    """As jdk21 does 21, and Eu-West does eu_west."""
    ours, theirs = (" ".join(re.findall(r"\d+|[^\W\d_]+", x.lower())) for x in (name, value))
    return bool(theirs) and f" {theirs} " in f" {ours} "
