"""A plan's text, read into a Plan. Workloads' own keys are checked when they are expanded."""

from typing import Annotated, Any, get_args

from pydantic import AfterValidator, Field

from twinbench.errors import PlanError
from twinbench.plan.arms import MAX_ARMS, ArmTable, Name, SecretName
from twinbench.plan.comparisons import (
    default_comparisons,
    find_interactions,
    read_comparisons,
)
from twinbench.plan.document import read_toml
from twinbench.plan.factors import cross
from twinbench.plan.host_settings import touches_host
from twinbench.plan.levels import ListedArmTable, list_arms
from twinbench.plan.model import Arm, Plan, Scale, Stop, WorkloadEntry
from twinbench.plan.schema import (
    Count,
    Duration,
    Mistake,
    OneOrMany,
    Percent,
    Text,
    TomlTable,
    join_key,
    validate,
)
from twinbench.plan.study import StudyTable, read_study
from twinbench.plan.units import MAX_ROUNDS, quoted
from twinbench.text import nearest

MAX_ENTRIES = 256

_DEFAULT = Stop()
_ENTRY_EXAMPLE = 'Write [[workloads]], in double brackets, with name = "syscall" below it.'


def _margin(fraction: float) -> float:
    if not 0 < fraction < 1:
        raise Mistake("a margin lies above 0% and below 100%", 'Write, for example, "3%".')
    return fraction


class _Limits(TomlTable):
    margin: Annotated[Percent, AfterValidator(_margin)] = _DEFAULT.margin
    max_rounds: Annotated[Count, Field(ge=1, le=MAX_ROUNDS)] | None = _DEFAULT.max_rounds
    max_time: Annotated[Duration, Field(gt=0)] | None = _DEFAULT.max_time


class _StopTable(_Limits):
    smoke: _Limits | None = None
    standard: _Limits | None = None
    full: _Limits | None = None

    def at(self, limits: _Limits) -> Stop:
        """With a scale's own keys laid over these."""
        own = {key: getattr(self, key) for key in Stop.model_fields}
        return Stop(**own | limits.model_dump(include=set(own), exclude_unset=True))


class _PlanTable(TomlTable):
    title: Text = ""
    description: Text = ""
    arms: dict[Name, ListedArmTable] = {}
    factors: dict[Name, dict[Name, ArmTable]] = {}
    compare: object = None
    workloads: object = None
    stop: _StopTable = _StopTable()
    study: StudyTable | None = None
    checker: bool = False
    secrets: Annotated[tuple[SecretName, ...], Field(max_length=64), OneOrMany] = ()


def read_plan(text: str | bytes, source: str) -> Plan:
    """Raises PlanError, which names `source` and the key at fault."""
    document = read_toml(text, source)
    _refuse_misplaced_keys(document, source)
    table = validate(_PlanTable, document, source)
    arms = _arms(table, source)
    _check_secrets(table.secrets, arms, source)
    if table.compare is None:
        comparisons = default_comparisons(arms)
    else:
        comparisons = read_comparisons(table.compare, arms, source)
    if not comparisons:
        problem = "no two arms differ in the first factor alone, from its first level"
        raise PlanError(source, "arms", problem, "Add such an arm, or list the pairs in `compare`.")
    interactions = find_interactions(arms, comparisons)
    return Plan(
        source=source,
        title=" ".join(table.title.split()) or source,
        description=table.description.strip(),
        arms=arms,
        workloads=_entries(table.workloads, source),
        comparisons=comparisons,
        interactions=interactions,
        stop=table.stop.at(table.stop),
        scaled_stops={
            scale: table.stop.at(limits)
            for scale in get_args(Scale)
            if (limits := getattr(table.stop, scale))
        },
        study=read_study(table.study, arms, comparisons, interactions, source)
        if table.study
        else None,
        checker=table.checker,
        secrets=table.secrets,
    )


def _refuse_misplaced_keys(document: dict[str, Any], source: str) -> None:
    """TOML files a key under the table above it, so one that is added at the end goes astray."""
    pending: list[tuple[str, object]] = list(document.items())
    for key, value in pending:
        if isinstance(value, list):
            pending += [(join_key(key, index), item) for index, item in enumerate(value)]
        elif isinstance(value, dict):
            if astray := _find_plans_key(value):
                problem = "this key belongs to the plan, not to the table above it"
                hint = "Move it to the top of the file, above the first [table]."
                raise PlanError(source, join_key(key, astray), problem, hint)
            pending += [(join_key(key, name), item) for name, item in value.items()]


def _find_plans_key(table: dict[str, Any]) -> str | None:
    """By its value too, since a workload's parameter may have the same name."""
    pairs, names = table.get("compare"), table.get("secrets")
    if isinstance(pairs, list) and any(isinstance(pair, list) for pair in pairs):
        return "compare"
    if isinstance(names, list) and any(isinstance(n, str) and n.isupper() for n in names):
        return "secrets"
    return None


def _check_secrets(secrets: tuple[str, ...], arms: tuple[Arm, ...], source: str) -> None:
    for arm in arms if secrets else ():
        if both := sorted(arm.env.keys() & secrets):
            problem = f"arm {arm.name} also sets {both[0]} in its env"
            raise PlanError(source, "secrets", problem, "Remove it from env.")
        if touches_host(arm):
            problem = f"arm {arm.name} reboots the host, and a secret is kept only in memory"
            raise PlanError(source, "secrets", problem, "Give a throw-away value in env.")


def _arms(table: _PlanTable, source: str) -> tuple[Arm, ...]:
    if table.arms and table.factors:
        hint = "Write the arms as the levels of one more factor, or list every arm under [arms]."
        raise PlanError(source, "factors", "a plan has arms or factors, not both", hint)
    if table.factors:
        return cross(table.factors, source)
    if len(table.arms) < 2:
        problem = f"a plan needs at least two arms, and this has {len(table.arms)}"
        hint = "Add an [arms.NAME] table for each. The first is the control, and may be empty."
        raise PlanError(source, "arms", problem, hint)
    if len(table.arms) > MAX_ARMS:
        raise PlanError(source, "arms", f"a plan has at most {MAX_ARMS} arms", "Split the plan.")
    return list_arms(table.arms, source)


def _entries(tables: object, source: str) -> tuple[WorkloadEntry, ...]:
    if not isinstance(tables, list) or not tables:
        raise PlanError(source, "workloads", "a plan needs a list of workloads", _ENTRY_EXAMPLE)
    if len(tables) > MAX_ENTRIES:
        problem = f"a plan has at most {MAX_ENTRIES} workloads"
        raise PlanError(source, "workloads", problem, "Use sweeps, or split the plan.")
    return tuple(
        _entry(table, join_key("workloads", index), source) for index, table in enumerate(tables)
    )


def _entry(table: object, key: str, source: str) -> WorkloadEntry:
    if isinstance(table, str):
        table = {"name": table}
    if not isinstance(table, dict):
        raise PlanError(source, key, f"expected a table, found {quoted(table)}", _ENTRY_EXAMPLE)
    settings = dict(table)
    name = settings.pop("name", None)
    if name is None and isinstance(settings.get("path"), str):
        name = settings["path"].rstrip("/").rpartition("/")[2]
    if name is None and (typo := nearest("name", settings, cutoff=0.7)):
        hint = "The nearest valid choice is 'name'."
        raise PlanError(source, join_key(key, typo), "unknown key", hint)
    if not isinstance(name, str) or not name.strip():
        hint = 'Write name = "syscall", for example. `twinbench workloads` lists them.'
        raise PlanError(source, join_key(key, "name"), "a workload needs a name", hint)
    return WorkloadEntry(key=key, name=name.strip(), settings=settings)
