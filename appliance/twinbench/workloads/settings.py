"""A plan's [[workloads]] table as it stands at one scale."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from twinbench.errors import PlanError
from twinbench.plan.arms import ScaleName
from twinbench.plan.model import Scale, WorkloadEntry
from twinbench.plan.schema import M, Mistake, OneOrMany, TomlTable, join_key, validate
from twinbench.plan.units import quoted
from twinbench.workloads.definition import SCALES


class _Presence(TomlTable):
    scales: Annotated[tuple[ScaleName, ...], Field(min_length=1), OneOrMany] = SCALES


@dataclass(frozen=True)
class Settings:
    """The entry's keys with the scale's sub-table laid over them."""

    source: str
    entry: WorkloadEntry
    scale: Scale
    values: dict[str, object]
    overridden: frozenset[str]  # the keys that come from the sub-table

    def pick(self, keys: Iterable[str]) -> dict[str, object]:
        return {key: self.values[key] for key in keys if key in self.values}

    def error(self, key: str, problem: str, hint: str | None) -> PlanError:
        in_sub_table = re.split(r"[.\[]", key)[0] in self.overridden
        place = join_key(self.entry.key, self.scale if in_sub_table else "", key)
        return Mistake(problem, hint).at(self.source, place)

    @contextmanager
    def blaming(self, key: str) -> Iterator[None]:
        try:
            yield
        except Mistake as mistake:
            raise self.error(key, str(mistake), mistake.hint) from None

    def validate(self, model: type[M], data: Mapping[str, object]) -> M:
        """Check `data`, whose keys are this table's."""
        try:
            return validate(model, data, self.source)
        except PlanError as error:
            raise self.error(error.key, error.problem, error.hint) from None


def settings_at(entry: WorkloadEntry, scale: Scale, source: str) -> Settings | None:
    """None if the entry does not appear at this scale."""
    values = {key: value for key, value in entry.settings.items() if key not in SCALES}
    presence = {"scales": values.pop("scales", SCALES)}
    key = join_key(entry.key, scale)
    if scale not in validate(_Presence, presence, source, entry.key).scales:
        if scale in entry.settings:
            hint = f"Add '{scale}' to scales, or remove this table."
            raise PlanError(source, key, "this table is never used", hint)
        return None
    override = entry.settings.get(scale, {})
    if not isinstance(override, dict):
        hint = f"Write [workloads.{scale}] below the workload, then the keys that differ."
        raise PlanError(source, key, f"expected a table, found {quoted(override)}", hint)
    for fixed in ("name", "scales", *SCALES):
        if fixed in override:
            hint = "Move it up, directly under [[workloads]]."
            raise PlanError(source, join_key(key, fixed), "this cannot differ by scale", hint)
    return Settings(source, entry, scale, values | override, frozenset(override))
