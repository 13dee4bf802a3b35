"""A plan less the arms and secrets whose variables only its former workloads read."""

import re
from dataclasses import replace

from twinbench.errors import InputError, OptionError
from twinbench.model.requests import PlanFile
from twinbench.plan.document import read_toml
from twinbench.plan.model import NOT_SETTINGS, Arm, Plan
from twinbench.planning.proposal import resolve
from twinbench.service.plan_paths import Table
from twinbench.text import list_words


def without_unread(before: PlanFile, after: PlanFile) -> PlanFile:
    """Arms that differ in nothing else would show that a newer JDK costs a DNS server nothing."""
    plan = after.plan
    if not (unread := _find_unread(before, after)):
        return after
    document = read_toml(after.text, plan.source)
    if plan.secrets:
        document["secrets"] = [name for name in plan.secrets if name not in unread]
    warnings = []
    if merged := _merge_arms(document, plan, unread):
        differing = (x for x in unread if len({arm.env.get(x) for arm in plan.arms}) > 1)
        why = f"only in {list_words(differing)}, which none of these workloads reads"
        if not document["compare"]:
            hint = "Choose another plan's arms, or use `twinbench compare --vary`."
            raise OptionError("-w", f"the arms that {plan.source} compares differ {why}", hint)
        gone = f"Arms {list_words(merged)} are" if merged[1:] else f"Arm {merged[0]} is"
        warnings.append(f"{gone} left out, for differing from another {why}.")
    return replace(PlanFile.made(plan.source, document, after.folder), warnings=tuple(warnings))


def _find_unread(before: PlanFile, after: PlanFile) -> list[str]:
    """A library may read a variable that no script names, as the loader does LD_PRELOAD.

    So only one that a former workload's script expanded counts.
    """
    plan = after.plan
    if not (names := dict.fromkeys([*plan.secrets, *(x for arm in plan.arms for x in arm.env)])):
        return []
    try:
        old, new = _list_texts(before), _list_texts(after)
    except InputError:  # the new plan's own mistakes are reported when it is checked
        return []
    new += [arm.setup.encode() for arm in plan.arms if arm.setup]
    return [
        name
        for name in names
        if any(re.search(rb"\$\{?%b\b" % name.encode(), text) for text in old)
        and not any(re.search(rb"\b%b\b" % name.encode(), text) for text in new)
    ]


def _list_texts(plan_file: PlanFile) -> list[bytes]:
    _, expansion = resolve(plan_file, None)
    points = (*expansion.points, *expansion.neighbours.values())
    return [*expansion.files.values(), *(point.model_dump_json().encode() for point in points)]


def _merge_arms(document: Table, plan: Plan, unread: list[str]) -> list[str]:
    """Of arms or levels that are now alike, the first stands for all. Returns the arms that go."""
    factors = document.get("factors", {})
    listed = _merge(document.get("arms", {}), unread, are_levels=False)
    levels = {factor: _merge(x, unread, are_levels=True) for factor, x in factors.items()}

    def rename(arm: Arm) -> str:
        return listed.get(arm.name) or "/".join(levels[x][arm.levels[x]] for x in factors)

    if not (merged := [arm.name for arm in plan.arms if rename(arm) != arm.name]):
        return []
    for factor in [name for name, tables in factors.items() if len(tables) == 1]:
        del factors[factor]
    pairs: dict[frozenset[str], list[str]] = {}
    for pair in plan.comparisons:
        both = [rename(plan.arm(pair.control)), rename(plan.arm(pair.arm))]
        pairs.setdefault(frozenset(both), both)
    document["compare"] = [both for names, both in pairs.items() if len(names) == 2]
    return merged


def _merge(tables: dict[str, Table], unread: list[str], are_levels: bool) -> dict[str, str]:
    """Removes those that repeat an earlier one, and returns the one that stands for each."""

    def settings(table: Table) -> Table:
        env = {name: value for name, value in table.get("env", {}).items() if name not in unread}
        return {
            key: x for key, x in (table | {"env": env}).items() if x and key not in NOT_SETTINGS
        }

    def find_first(name: str) -> str:
        ours = tables[name]
        first = next(other for other in tables if settings(tables[other]) == settings(ours))
        return name if tables[first].get("env") == ours.get("env") else first  # A/A on purpose

    firsts = {name: find_first(name) for name in tables}
    left = set(firsts.values())
    if are_levels and len(left) == 1 and settings(tables[min(left)]):  # every arm needs those
        return {name: name for name in tables}
    for name in firsts.keys() - left:
        del tables[name]
    return firsts
