"""Arms that name their own levels, for a factor that takes other keys in each combination."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import Field

from twinbench.errors import PlanError
from twinbench.plan.arms import ArmTable, Name
from twinbench.plan.model import Arm
from twinbench.plan.schema import join_key
from twinbench.text import list_words

_MAX_FACTORS = 8


class ListedArmTable(ArmTable):
    """One of `[arms]`."""

    levels: Annotated[dict[Name, Name], Field(max_length=_MAX_FACTORS)] = {}


def list_arms(tables: Mapping[str, ListedArmTable], source: str) -> tuple[Arm, ...]:
    """Each has its levels in the order of the first arm's, as crossed arms do."""
    factors = next((list(table.levels) for table in tables.values() if table.levels), [])
    arms: dict[str, Arm] = {}
    for name, table in tables.items():
        key = join_key("arms", name, "levels")
        if table.levels.keys() != set(factors):
            problem = f"every arm needs one level of {list_words(factors)}, and of no other factor"
            example = ", ".join(f'{factor} = "..."' for factor in factors)
            raise PlanError(source, key, problem, f"Write levels = {{ {example} }}.")
        levels = {factor: table.levels[factor] for factor in factors}
        if twin := next((arm for arm in arms.values() if levels and arm.levels == levels), None):
            problem = f"arm {twin.name} has the same levels"
            raise PlanError(source, key, problem, "Change a level, or remove one of the arms.")
        arms[name] = Arm(name=name, **table.written()).changed(levels=levels)
    return tuple(arms.values())
