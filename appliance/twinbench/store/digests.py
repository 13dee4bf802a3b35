"""Runs as history needs them. Each is read once."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from twinbench.errors import StoreError
from twinbench.model.history import Digest, Reading
from twinbench.progress import Progress, Update
from twinbench.store.stamps import load_memory, save_memory, stamp_file

_TOLD_EVERY = 200  # runs


def recall_digests(run_files: Sequence[Path], progress: Progress) -> tuple[list[Digest], list[str]]:
    """With the names of the runs that cannot be read."""
    if not run_files:
        return [], []
    memory = run_files[0].with_name(".history")
    kept, read = load_memory(memory), 0
    digests, unreadable = [], []
    for at, path in enumerate(run_files):
        stamp, entry = stamp_file(path), kept.get(path.name)
        if stamp and entry and entry[0] == stamp:
            digests.append(_from_json(entry[1]))
            continue
        if (read := read + 1) % _TOLD_EVERY == 0:
            progress(Update("Reading new runs", f"Read {at:,} of {len(run_files):,} runs"))
        try:
            digests.append(_read(path))
            kept[path.name] = stamp, digests[-1]
        except StoreError:
            unreadable.append(path.stem)
    if read:
        save_memory(memory, {x: entry for x, entry in kept.items() if memory.with_name(x).exists()})
    return digests, unreadable


def _from_json(fields: list[Any]) -> Digest:
    return Digest._make([*fields[:-1], list(map(Reading._make, fields[-1]))])


def _read(path: Path) -> Digest:
    from twinbench.analysis.digest import digest_result  # remembered runs spare these imports
    from twinbench.store.reader import Run
    from twinbench.store.results import read_result

    with Run(path) as run:
        return digest_result(read_result(run), run.files())
