"""Factors, crossed into arms."""

import itertools
import math
from typing import Any

from twinbench.errors import PlanError
from twinbench.plan.arms import MAX_ARMS, ArmTable, check_cmdline
from twinbench.plan.cpu import merge_cpus
from twinbench.plan.model import Arm
from twinbench.plan.schema import Mistake, join_key
from twinbench.plan.units import quoted

Factors = dict[str, dict[str, ArmTable]]


def cross(factors: Factors, source: str) -> tuple[Arm, ...]:
    """One arm for each combination of levels. The first has every factor's first level."""
    for factor, levels in factors.items():
        if len(levels) < 2:
            problem = f"a factor needs at least two levels, and this has {len(levels)}"
            hint = f"Add a [factors.{factor}.LEVEL] table; it may be empty."
            raise PlanError(source, join_key("factors", factor), problem, hint)
    if math.prod(map(len, factors.values())) > MAX_ARMS:
        problem = f"these factors cross into more than {MAX_ARMS} arms"
        raise PlanError(source, "factors", problem, "Drop levels, or split the plan.")
    return tuple(
        _combine(dict(zip(factors, levels, strict=True)), factors, source)
        for levels in itertools.product(*factors.values())
    )


def _combine(levels: dict[str, str], factors: Factors, source: str) -> Arm:
    name = "/".join(levels.values())
    fields: dict[str, Any] = {}
    for factor, level in levels.items():
        for key, value in factors[factor][level].written().items():
            try:
                fields[key] = _merge(key, fields[key], value) if key in fields else value
            except Mistake as mistake:
                where = join_key("factors", factor, level, key, mistake.key)
                raise PlanError(
                    source, where, f"in arm '{name}', {mistake}", mistake.hint
                ) from None
    return Arm(name=name, levels=levels, **fields)


def _merge(key: str, earlier: Any, later: Any) -> Any:
    if key.endswith("cmdline"):
        return check_cmdline(_join_cmdlines(earlier, later))
    if key == "cpu":
        return merge_cpus(earlier, later)
    if key == "optional":
        return earlier or later
    if key == "scales":
        return tuple(scale for scale in earlier if scale in later)
    if key in ("env", "sysctl"):
        for variable in later:
            _agree(earlier.get(variable, later[variable]), later[variable], variable)
        return earlier | later
    _agree(earlier, later)
    return earlier


def _join_cmdlines(*cmdlines: str) -> str:
    """One factor's words for user space, after its --, must not swallow the next factor's."""
    parts = [f" {cmdline} ".partition(" -- ") for cmdline in cmdlines]
    kernel, user = (" ".join(part[side].strip() for part in parts).strip() for side in (0, 2))
    return f"{kernel} -- {user}" if user else kernel


def _agree(earlier: object, later: object, key: str = "") -> None:
    if earlier != later:
        # A variable's value may be a password.
        ours, theirs = ("this value", "one") if key else (quoted(later), quoted(earlier))
        problem = f"{ours} conflicts with {theirs} from an earlier factor"
        raise Mistake(problem, "Set this key in one factor only.", key)
