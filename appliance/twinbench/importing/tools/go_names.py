"""Finding the same Go benchmark under the different names that it is printed with."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from twinbench.importing.benchmarks import BenchmarkId, Results
from twinbench.importing.measurements import list_some

PROCESSORS = re.compile(r"-[0-9]{1,5}$")  # GOMAXPROCS, unless it is 1; or the end of len-16
FAILED = "the benchmark failed"


def reconcile(files: Sequence[Results]) -> None:
    _match_processors(files)
    _place_failures(files)


def _match_processors(files: Sequence[Results]) -> None:
    """Arms may differ in their processors, as they do without SMT, and still be compared."""
    timed = [file for file in files if any(own.values for own in file.benchmarks.values())]
    names = [{x.workload for x, own in file.benchmarks.items() if own.values} for file in timed]
    bare = {PROCESSORS.sub("", name) for own in names for name in own if PROCESSORS.search(name)}
    endings = [_find_ending(own, bare) for own in names]
    if len(set(endings)) < 2 or None in endings:
        return
    for file, ending in zip(timed, endings, strict=True):
        _remove_ending(file, ending or "")
    counts = list_some(dict.fromkeys((ending or "-1")[1:] for ending in endings))
    files[0].warnings.append(f"The files were run on different numbers of processors: {counts}.")


def _find_ending(names: set[str], bare: set[str]) -> str | None:
    """That of all names in one file, or None if -cpu gave it several."""
    own_bare = {PROCESSORS.sub("", name) for name in names if PROCESSORS.search(name)}
    endings = {name.removeprefix(PROCESSORS.sub("", name)) for name in names}
    if names & own_bare:  # -cpu 1,2
        return None
    if "" in endings or names & bare:  # where other files add to a name, it has none yet
        return ""
    return endings.pop() if len(endings) == 1 else None


def _remove_ending(file: Results, ending: str) -> None:
    found, file.benchmarks = file.benchmarks, {}
    # An early failure has the bare name already, and must not replace the figures.
    for subject, benchmark in sorted(found.items(), key=lambda item: not item[1].values):
        renamed = subject._replace(workload=subject.workload.removesuffix(ending))
        if file.benchmarks.setdefault(renamed, benchmark) is not benchmark:
            for problem in benchmark.problems:
                file.add_trial(renamed, {}, problem)


def _place_failures(files: Sequence[Results]) -> None:
    """One that fails at once is named without its processors, and a parent without its children."""
    below: dict[BenchmarkId, dict[BenchmarkId, None]] = defaultdict(dict)
    timed = {x for file in files for x, own in file.benchmarks.items() if own.values}
    for subject in dict.fromkeys(subject for file in files for subject in file.benchmarks):
        for shorter in _shorter(subject):
            below[shorter][subject] = None
    for file in files:
        failed = [
            x for x, own in file.benchmarks.items() if FAILED in own.problems and not own.values
        ]
        blamed = {
            shorter
            for subject, own in file.benchmarks.items()
            if any(own.problems)
            for shorter in _shorter(subject)
        }
        for subject in (each for each in failed if each in below):
            if subject not in timed:
                del file.benchmarks[subject]
            if subject not in blamed:  # a parent also fails whenever a child does
                for leaf in below[subject]:
                    _fail(file, leaf, subject, leaf in below)


def _fail(file: Results, leaf: BenchmarkId, cause: BenchmarkId, may_be_parent: bool) -> None:
    if leaf not in file.benchmarks:
        if not may_be_parent:
            file.add_trial(leaf, {}, FAILED)
    elif leaf.workload.startswith(f"{cause.workload}/"):  # its parent's check came after it
        file.benchmarks[leaf].problems = [FAILED] * len(file.benchmarks[leaf].problems)
    else:
        file.add_trial(leaf, {}, FAILED)


def _shorter(subject: BenchmarkId) -> Iterator[BenchmarkId]:
    """The other names that a failure of it can go by."""
    parts = subject.workload.split("/", 16)
    names = {"/".join(parts[:end]) for end in range(1, len(parts))}
    names.add(PROCESSORS.sub("", subject.workload))
    return (subject._replace(workload=name) for name in names - {subject.workload})
