"""Columns that the trial CSV does not define. One of them may still divide the trials."""

import re
import statistics
from array import array
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from twinbench.errors import InputError
from twinbench.importing.measurements import Measurement, Place, list_some, refuse_over, tidy
from twinbench.model.trial_csv import read_params
from twinbench.plan.units import quoted
from twinbench.workloads.points import MAX_POINTS

REMARKS = re.compile(r"(note|comment|remark)s?")

_INCIDENTAL = re.compile(
    r"(trial|rep|repeat|repetition|replicate|iter|iteration|sample|attempt|run"
    r"|pair|seed|order|seq|index|id|row)([ _-]?(no|nr|num|number|id|index))?[ .#]*"
    r"|(time ?stamp|date|datetime|start|started|end|ended)([ _-](at|time))?"
)
_MOMENT = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}|[0-9]{1,2}:[0-9]{2}:[0-9]{2}")
_COUNT = re.compile("[0-9]")
_OUTCOME = re.compile(
    r"(error|failure|problem)s?([ _-](message|text))?|failed|status"
    r"|success|ok|passed|exit[ _-]?(code|status)?"
)
_ROUNDS_STUDIED = 12
# A setting moves the values by this much, and stands out from their scatter by this ratio.
_TELLING_CHANGE = 0.1
_TELLING_VARIANCE = 10

# One metric's values, by the column's level, by round and arm.
GroupedValues = dict[tuple[int | str, str], dict[int, list[float | None]]]


class Column:
    """Each row's cell, as the number of its level. Level 0 is the empty cell."""

    def __init__(self, name: str, is_param: bool) -> None:
        self.name, self.is_param = name, is_param
        self.texts, self.levels = [""], array("H")
        self._numbers = {"": 0}
        self.may_divide = is_param or not REMARKS.fullmatch(name)
        self._may_count = _INCIDENTAL.fullmatch(name)  # an `index` may also be btree or hash

    def add(self, at: int, cell: str) -> None:
        if len(self.levels) < at:
            self.pad(at)
        if (level := self._numbers.get(key := cell.casefold())) is None:
            level = self._numbers[key] = len(self.texts)
            self.texts.append(cell)
            if self.is_param:
                refuse_over(f"--param {self.name}", level, MAX_POINTS, "points")
            elif (
                level > MAX_POINTS
                or _MOMENT.match(cell)
                or (self._may_count and _COUNT.search(cell))
            ):
                self.may_divide = False
        self.levels.append(level)

    def pad(self, count: int) -> None:
        """For the rows of files that lack it."""
        self.levels.frombytes(bytes(self.levels.itemsize * (count - len(self.levels))))


def refuse_unread_failures(file: str, columns: Iterable[Column]) -> None:
    """A trial that failed at once would count as a fast one. Many numbers are error bars."""
    for column in columns:
        numbers = [text for text in column.texts if re.fullmatch(r"[-+±0-9.,%e ]+", text)]
        varies = len(column.texts) - (0 not in column.levels) > 1
        if _OUTCOME.fullmatch(column.name) and not column.is_param and varies and not numbers[3:]:
            name = quoted(column.name)
            raise InputError(
                f"{file}: the column {name} seems to mark trials that failed.",
                "Rename it `problem` if it says why, or give a column `valid` with true or false. "
                f"If every trial counts, give --ignore {name}.",
            )


def apply_columns(rows: Sequence[Measurement], columns: Collection[Column]) -> list[str]:
    """Those that divide the trials become parameters. Returns warnings."""
    for column in columns:
        column.pad(len(rows))
        if column.is_param:
            _make_param(rows, column)
    found = []
    for column in columns:
        if not column.is_param and column.may_divide and _divides(rows, column):
            _make_param(rows, column)
            found.append(column.name)
    warnings = []
    if found:
        warnings.append(
            f"Columns that divide the trials became parameters: {list_some(map(quoted, found))}. "
            "To pool their rows, give --ignore COLUMN."
        )
    if others := [x.name for x in columns if not x.is_param and x.name not in found]:
        warnings.append(
            f"Columns that were not read: {list_some(map(quoted, others))}. "
            "If one is a setting of the workload, give --param COLUMN."
        )
    return warnings


def _make_param(rows: Sequence[Measurement], column: Column) -> None:
    name = re.sub(r"[^\w.-]+", "_", column.name)
    places: dict[tuple[Place, int], Place] = {}
    for row, level in zip(rows, column.levels, strict=True):
        if level and (row.place, level) not in places:
            text = tidy(column.texts[level])
            added = {name: text} if "=" in text else read_params(f"{name}={text}")
            if row.place.params.get(name, added[name]) != added[name]:
                hint = f"Make them agree, or give --ignore {quoted(column.name)}."
                raise InputError(f"{row.origin}: {name} is not what the params say.", hint)
            places[row.place, level] = Place.of(row.place.workload, row.place.params | added)
            refuse_over(row.origin, len(places), MAX_POINTS, "points")
        row.place = places.get((row.place, level), row.place)


def _divides(rows: Sequence[Measurement], column: Column) -> bool:
    """A setting recurs from round to round, and all arms get each of its values equally often."""
    if len(column.texts) < 2 + (0 not in column.levels):
        return False
    doubtful = None
    for place, groups in _group(rows, column):
        if all(len(levels) < 2 for levels in groups.values()) or not _recurs(groups):
            continue
        if _is_balanced(groups) and not _counts_trials(groups, column.texts):
            return True
        if _moves_values(groups):
            doubtful = doubtful or place
    if doubtful:
        name = quoted(column.name)
        raise InputError(
            f"{rows[0].page.file}: the values of {doubtful.label} depend on the column {name}, "
            "which may be a setting of the workload.",
            f"To judge each of its values apart, give --param {name}; "
            f"to pool them, --ignore {name}.",
        )
    return False


def _group(rows: Sequence[Measurement], column: Column) -> Iterator[tuple[Place, GroupedValues]]:
    series: dict[tuple[Place, str], array[int]] = defaultdict(lambda: array("I"))
    for at, row in enumerate(rows):
        series[row.place, row.quantity.name].append(at)
    for (place, _), members in series.items():
        rounds = set(list(dict.fromkeys(rows[at].round for at in members))[:_ROUNDS_STUDIED])
        groups: GroupedValues = defaultdict(lambda: defaultdict(list))
        for at in members:
            if (row := rows[at]).round in rounds:
                groups[row.round, row.arm][column.levels[at]].append(
                    None if row.problem else row.value
                )
        yield place, groups


def _recurs(groups: GroupedValues) -> bool:
    """A row's number or a time of day does not. A single round has only its arms to show it."""
    side = 0 if len({number for number, _ in groups}) > 1 else 1
    seen = {(key[side], level) for key, levels in groups.items() for level in levels}
    counts = Counter(level for _, level in seen)
    return 2 * sum(count for count in counts.values() if count > 1) > len(seen)


def _is_balanced(groups: GroupedValues) -> bool:
    """Nearly every arm and round has the same levels, the same number of times."""
    designs = Counter(
        frozenset((level, len(values)) for level, values in levels.items())
        for levels in groups.values()
    )
    [(usual, count)] = designs.most_common(1)
    return len(usual) > 1 and 4 * count >= 3 * len(groups)


def _counts_trials(groups: GroupedValues, texts: Sequence[str]) -> bool:
    """0 or 1 and up, each once. That may also be threads, which only the values can show."""
    if any(values[1:] for levels in groups.values() for values in levels.values()):
        return False
    cells = {texts[level] for levels in groups.values() for level in levels}
    found = [re.fullmatch(r"([^0-9]*)([0-9]{1,9})(?:[.,]0+)?", cell) for cell in cells]
    numbers = sorted(int(each[2]) for each in found if each)
    if len(numbers) < len(cells) or len({each[1] for each in found if each}) > 1:
        return False
    return numbers[0] <= 1 and numbers[-1] - numbers[0] == len(numbers) - 1


def _moves_values(groups: GroupedValues) -> bool:
    """In some arm, by an analysis of variance of the values over their round's mean."""
    by_arm: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for (_, arm), levels in groups.items():
        if valid := _positive(value for values in levels.values() for value in values):
            mean = statistics.fmean(valid)
            for level, values in levels.items():
                by_arm[arm][level] += [value / mean for value in _positive(values)]
    return any(map(_levels_differ, by_arm.values()))


def _levels_differ(levels: Mapping[int, list[float]]) -> bool:
    samples = [(statistics.fmean(values), values) for values in levels.values() if values[1:]]
    if len(samples) < 2:
        return False
    means = [mean for mean, _ in samples]
    between = sum(len(values) * (mean - 1) ** 2 for mean, values in samples) / (len(samples) - 1)
    within = sum((value - mean) ** 2 for mean, values in samples for value in values)
    within /= sum(len(values) - 1 for _, values in samples)
    return max(means) - min(means) > _TELLING_CHANGE and between > _TELLING_VARIANCE * within


def _positive(values: Iterable[float | None]) -> list[float]:
    return [value for value in values if value and value > 0]
