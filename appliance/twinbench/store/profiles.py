"""A run's profiles. They are in runs of their own, which its id leads to."""

import contextlib
import hashlib
import os
from collections.abc import Iterator, Mapping
from itertools import count
from pathlib import Path

from twinbench import paths
from twinbench.errors import StoreError
from twinbench.model.attachments import ProfilePair, Subject
from twinbench.store.reader import Run

Profiles = Mapping[Subject, tuple[ProfilePair, ...]]


def name_profiling_runs(run: str) -> Iterator[str]:
    """The ids of its first, its second, and so on."""
    return (hashlib.sha256(f"{run}/{number}".encode()).hexdigest()[:8] for number in count())


def find_profiling_runs(run: str, run_file: Path) -> list[Path]:
    """The oldest first. They lie beside a copy, or among this machine's runs."""
    folders, found = (run_file.parent, paths.home() / "runs"), []
    for name in name_profiling_runs(run):
        # Path's own test raises in another user's folder.
        if not (files := list(filter(os.path.exists, (each / f"{name}.db" for each in folders)))):
            break
        found.append(files[0])
    return found


def read_own_profiles(run: Run, known: Profiles, after: int) -> Profiles:
    """Of a profiling run, with the rounds that have come `after` those that are known."""
    assert run.spec.explains
    found = dict(known)
    for _, attempt in run.complete_attempts()[after:]:
        new = run.profiles(attempt)
        for subject in run.spec.explains.subjects:
            control, arm = (new.get((subject.point, name)) for name in subject[1:])
            if control and arm:
                found[subject] = (*found.get(subject, ()), (control, arm))
    return known if found == known else found


def read_profiles_of(run: Run) -> Profiles:
    """For each comparison, that with most boots. A damaged one leaves the run itself readable."""
    found: dict[Subject, tuple[ProfilePair, ...]] = {}
    for file in find_profiling_runs(run.spec.id, run.path):
        with contextlib.suppress(StoreError), Run(file) as other:
            explains = other.spec.explains
            if explains and explains.run == run.spec.id:
                for subject, rounds in read_own_profiles(other, {}, 0).items():
                    own = subject._replace(point=explains.points[subject.point])
                    found[own] = max(rounds, found.get(own, ()), key=len)
    return found
