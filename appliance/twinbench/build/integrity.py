"""Whether a folder in the cache still holds what was built."""

import json
from collections.abc import Mapping
from pathlib import Path

from twinbench.build.cache import digest_file, files_in
from twinbench.errors import BuildError
from twinbench.host.appliance import BUILT_IN

_DIGESTS = "digests.json"


def digest_folder(folder: Path) -> dict[str, str]:
    return {str(file.relative_to(folder)): digest_file(file) for file in files_in(folder)}


def record_digests(folder: Path) -> None:
    (folder / _DIGESTS).write_text(json.dumps(digest_folder(folder)))


def find_damage(folder: Path, digests: Mapping[str, str]) -> str | None:
    if folder.resolve().is_relative_to(BUILT_IN):
        return None  # read-only, and reading all of a stick would take minutes at each boot
    for name, digest in digests.items():
        try:
            if digest_file(folder / name) != digest:
                return f"{name} is not as it was built"
        except OSError as error:
            return f"{name} cannot be read ({error.strerror})"
    return None


def verify_folder(folder: Path) -> None:
    """Against the digests recorded in it."""
    try:
        damage = find_damage(folder, dict(json.loads((folder / _DIGESTS).read_bytes())))
    except (OSError, TypeError, ValueError):
        damage = f"{_DIGESTS} cannot be read"
    if damage:
        raise BuildError(
            f"{folder} is damaged: {damage}.", "Delete that folder, and a new run makes it again."
        )
