"""A plan being composed: its TOML tables, so that keys without a field are kept as they are."""

from itertools import count
from typing import Any, Literal, NamedTuple

import tomlkit

from twinbench.plan.document import read_toml

Table = dict[str, Any]

_EMPTY = """
arms = {before = {}, after = {}}
workloads = [{name = "syscall"}]
"""


class DraftPart(NamedTuple):
    kind: Literal["plan", "arm", "workload", "stop"]
    key: str  # as the plan's errors name it
    label: str
    table: Table
    siblings: Table | None = None  # of an arm or a factor's level: the table that names it
    name: str = ""


class Draft:
    def __init__(self, name: str, text: str = _EMPTY) -> None:
        """`text` is of a plan that can be read."""
        self.name = name
        self.document: Table = {"title": "", **read_toml(text, name)}
        document = self.document
        document["workloads"] = [
            {"name": each} if isinstance(each, str) else each for each in document["workloads"]
        ]
        document.setdefault("stop", {})

    def text(self) -> str:
        return tomlkit.dumps({key: value for key, value in self.document.items() if value})

    def parts(self) -> list[DraftPart]:
        document = self.document
        arms = [
            DraftPart("arm", f"arms.{name}", name, table, document["arms"], name)
            for name, table in document.get("arms", {}).items()
        ]
        arms += [
            DraftPart("arm", f"factors.{factor}.{name}", f"{factor}: {name}", table, levels, name)
            for factor, levels in document.get("factors", {}).items()
            for name, table in levels.items()
        ]
        workloads = [
            DraftPart("workload", f"workloads[{number}]", table.get("name") or table["path"], table)
            for number, table in enumerate(document["workloads"], 1)
        ]
        plan = DraftPart("plan", "plan", "Name and title", document)
        return [plan, *arms, *workloads, DraftPart("stop", "stop", "Budget", document["stop"])]

    def add_arm(self, beside: DraftPart | None) -> Table:
        """Or a level, in a plan of factors."""
        arms = [each for each in self.parts() if each.kind == "arm"]
        siblings = (beside if beside and beside.kind == "arm" else arms[-1]).siblings
        assert siblings is not None
        name = next(f"arm-{n}" for n in count(len(siblings) + 1) if f"arm-{n}" not in siblings)
        table: Table = {}
        if pairs := self._pairs() if "arms" in self.document else None:
            pairs.append([next(iter(siblings)), name])
        if levels := next(iter(siblings.values())).get("levels"):
            table["levels"] = levels | {next(iter(levels)): name}
        siblings[name] = table
        return table

    def add_workload(self, name: str) -> Table:
        table: Table = {"name": name}
        self.document["workloads"].append(table)
        return table

    def remove(self, part: DraftPart) -> str | None:
        """Returns why not, if the plan cannot do without it."""
        if part.kind == "workload":
            others = [each for each in self.document["workloads"] if each is not part.table]
            self.document["workloads"] = others
        elif part.siblings is None:
            return "Only arms and workloads can be removed."
        elif len(part.siblings) <= 2:
            return "A comparison needs two arms. Add another first."
        else:
            del part.siblings[part.name]
            pairs = self._pairs()
            pairs[:] = [pair for pair in pairs if not self._names(part, pair)]
            figures = self._figures()
            figures[:] = [
                figure
                for figure in figures
                if not any(self._names(part, pair) for pair in _pairs_of(figure))
            ]
        return None

    def rename(self, table: Table, name: str) -> str | None:
        """Returns why not, if the name is taken."""
        part = next(each for each in self.parts() if each.table is table)
        siblings, old = part.siblings, part.name
        assert siblings is not None
        if name != old and name in siblings:
            return f"'{name}' is taken. Give each arm a name of its own."
        of_figures = [pair for figure in self._figures() for pair in _pairs_of(figure)]
        for pair in (*self._pairs(), *of_figures):
            for index, arm in enumerate(pair):
                levels = arm.split("/")
                if levels[self._position(part) :][:1] == [old]:
                    levels[self._position(part)] = name
                    pair[index] = "/".join(levels)
        renamed = {name if key == old else key: value for key, value in siblings.items()}
        siblings.clear()
        siblings.update(renamed)
        return None

    def _pairs(self) -> list[list[str]]:
        pairs = self.document.get("compare", [])
        if pairs and isinstance(pairs[0], str):
            pairs = self.document["compare"] = [pairs]
        return pairs  # type: ignore[no-any-return]

    def _figures(self) -> list[Table]:
        figures: list[Table] = self.document.get("study", {}).get("figures", [])
        return figures

    def _position(self, part: DraftPart) -> int:
        """Of its name within a crossed arm's, such as on/large."""
        factors = self.document.get("factors", {}).values()
        return next((at for at, levels in enumerate(factors) if levels is part.siblings), 0)

    def _names(self, part: DraftPart, pair: list[str]) -> bool:
        return any(arm.split("/")[self._position(part) :][:1] == [part.name] for arm in pair)


def _pairs_of(figure: Table) -> list[list[str]]:
    return [figure[key] for key in ("compare", "against") if key in figure]
