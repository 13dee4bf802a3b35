"""From tools' files to arms and rounds. No tool reboots, so one file is one boot."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from twinbench.errors import InputError
from twinbench.importing.benchmarks import Benchmark, BenchmarkId, Results
from twinbench.importing.file_arms import BootFile, find_boots, refuse_own_arms
from twinbench.importing.measurements import (
    MAX_ROWS,
    Census,
    FilePage,
    Measurement,
    Place,
    Quantity,
    Source,
    fit_name,
    list_some,
    refuse_over,
)
from twinbench.plan.units import quoted

_TIME = Quantity("time", better="lower")  # of a benchmark that failed wherever it ran


def as_source(files: Sequence[Results], by_file: bool) -> Source:
    name, warnings = list_some(file.name for file in files), list[str]()
    for file in files:
        if not file.benchmarks:
            reasons = "".join(f" {each}" for each in _left_out([file]))
            hint = f"Run {file.tool} again, and see that at least one benchmark gives a result."
            raise InputError(f"{file.name} holds no trials.{reasons}", hint)
    places = _find_places(files)
    has_arms = all(subject.arm is not None for subject in places)
    boots = _by_content(files) if has_arms and not by_file else _by_name(files, places, warnings)
    _refuse_lone_arms(name, boots, places)

    primaries: dict[Place, Quantity] = {}
    for file in files:
        for subject, benchmark in file.benchmarks.items():
            if benchmark.values:
                primaries.setdefault(places[subject], next(iter(benchmark.values)))
    measurements, census = [], Census()
    for file, by_subject in zip(files, boots, strict=True):
        for subject, boot in by_subject.items():
            place, benchmark = places[subject], file.benchmarks.pop(subject)
            for row in _measure(
                FilePage(file.name), boot, place, benchmark, primaries.get(place, _TIME)
            ):
                census.count(row)
                measurements.append(row)
            refuse_over(name, len(measurements), MAX_ROWS, "measurements")

    warnings += [each for file in files for each in file.warnings]
    warnings += _left_out(files)
    warnings.append(
        f"{files[0].tool} does not interleave the arms, so drift on the host falls on one."
    )
    if any(boot.number > 1 for each in boots for boot in each.values()):
        warnings.append("Each file was taken for a fresh boot. If not, intervals are too narrow.")
    return Source(name, measurements, warnings)


def _find_places(files: Sequence[Results]) -> dict[BenchmarkId, Place]:
    subjects = dict.fromkeys(subject for file in files for subject in file.benchmarks)
    seen: dict[tuple[str, str], set[str]] = defaultdict(set)
    for subject in subjects:
        for trait, value in subject.traits:
            if value:
                seen[subject.workload, trait].add(value)

    def place(subject: BenchmarkId) -> Place:
        telling = [
            (trait, fit_name(value))
            for trait, value in subject.traits
            if value and len(seen[subject.workload, trait]) > 1
        ]
        return Place.of(fit_name(subject.workload), dict([*subject.params, *telling]))

    return {subject: place(subject) for subject in subjects}


def _by_content(files: Sequence[Results]) -> list[dict[BenchmarkId, BootFile]]:
    """The n-th file that holds an arm is that arm's round n."""
    seen: Counter[str] = Counter()
    boots = []
    for file in files:
        arms = {subject: fit_name(subject.arm or "") for subject in file.benchmarks}
        seen.update(set(arms.values()))
        boots.append({subject: BootFile(arm, seen[arm]) for subject, arm in arms.items()})
    return boots


def _by_name(
    files: Sequence[Results], places: Mapping[BenchmarkId, Place], warnings: list[str]
) -> list[dict[BenchmarkId, BootFile]]:
    for file in files:
        refuse_own_arms(file.name, (subject.arm for subject in file.benchmarks))
    held = [{places[subject] for subject in file.benchmarks} for file in files]
    boots = find_boots([file.path for file in files], held, warnings)
    return [dict.fromkeys(file.benchmarks, boot) for file, boot in zip(files, boots, strict=True)]


def _refuse_lone_arms(
    name: str, boots: Sequence[Mapping[BenchmarkId, BootFile]], places: Mapping[BenchmarkId, Place]
) -> None:
    held = {(boot.arm, places[subject]) for each in boots for subject, boot in each.items()}
    if len(arms := {arm for arm, _ in held}) < 2:
        raise InputError(
            f"{name}: there is only one arm, {quoted(arms.pop())}.",
            "For the same benchmarks under two settings, name the files like off-1.json and "
            "on-1.json, or put them in the folders off and on. Import them all with --by-file.",
        )
    if len(labels := {place: place.label for _, place in held}) == len(held):
        raise InputError(
            f"{name}: no benchmark is in two arms. They are: {list_some(sorted(labels.values()))}.",
            "Run the same benchmarks, under the same names, in every arm.",
        )


def _measure(
    page: FilePage, boot: BootFile, place: Place, benchmark: Benchmark, primary: Quantity
) -> Iterator[Measurement]:
    columns = benchmark.values or {primary: [None] * len(benchmark.problems)}
    for quantity, values in columns.items():
        for value, problem in zip(values, benchmark.problems, strict=True):
            yield Measurement(page, 0, boot.number, boot.arm, place, quantity, value, problem)
    if not any(benchmark.problems):  # or failed trials would be in the means
        for quantity, mean in benchmark.means.items():
            yield Measurement(page, 0, boot.number, boot.arm, place, quantity, mean)


def _left_out(files: Sequence[Results]) -> Iterator[str]:
    names: dict[str, dict[str, None]] = defaultdict(dict)
    for file in files:
        for reason, own in file.left_out.items():
            names[reason] |= own
    return (f"Left out, {reason}: {list_some(own)}." for reason, own in names.items())
