"""Which runs belong to a calibration. It holds no results: those come from the runs' files."""

import contextlib
import os
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from twinbench import paths
from twinbench.errors import InputError, StoreError
from twinbench.store.catalog import new_run_file
from twinbench.store.ownership import take_ownership
from twinbench.writing import write_durably

MOST_RUNS = 1000


class Entry(BaseModel):
    """Stored before its run starts, and never removed."""

    run: str = Field(pattern="^[0-9a-f]+$")
    effect: float  # none in an A/A run
    launched: bool = False  # from then on, a missing file is a lost run, not one to start
    refusal: str | None = None  # why it could not be resumed

    @property
    def file(self) -> Path:
        return new_run_file().with_stem(self.run)


class Calibration(BaseModel):
    format: Literal[1] = 1
    uri: str | None = None
    runs: int = Field(default=20, ge=1, le=MOST_RUNS)
    planted_runs: int = Field(default=5, ge=0, le=MOST_RUNS)  # of each effect
    entries: list[Entry] = []


def state_file() -> Path:
    return paths.home() / "calibration.json"


def earlier_files() -> list[Path]:
    return sorted(paths.home().glob("calibration-*.json"))


def read_calibration(path: Path) -> Calibration:
    hint = "Restore it from a copy, or start another: twinbench calibrate --anew"
    try:
        calibration = Calibration.model_validate_json(path.read_bytes())
    except FileNotFoundError as error:
        raise InputError(
            f"There is no calibration at {path}.", "Start one: twinbench calibrate"
        ) from error
    except OSError as error:
        raise StoreError(f"Cannot read {path}: {error.strerror}.", hint) from error
    except ValidationError as error:
        raise StoreError(f"{path} is damaged, or from a newer twinbench.", hint) from error
    if "entries" not in calibration.model_fields_set:
        raise StoreError(f"{path} is not a calibration.", hint)
    return calibration


def save_calibration(calibration: Calibration) -> None:
    try:
        write_durably(state_file(), calibration.model_dump_json(indent=1))
    except OSError as error:
        raise StoreError(
            f"Cannot write {state_file()}: {error.strerror}.",
            "Make room or mend its permissions, then give the same command again.",
        ) from error


def set_aside() -> Path:
    """Returns where the current calibration's file now is."""
    names = (paths.home() / f"calibration-{number}.json" for number in count(1))
    return state_file().rename(next(name for name in names if not name.exists()))


@contextlib.contextmanager
def owning_calibration() -> Iterator[None]:
    try:
        lock = take_ownership(state_file())
    except InputError as error:
        raise InputError(
            "Another `twinbench calibrate` is running.",
            "See how far it is: twinbench calibrate --report",
        ) from error
    try:
        yield
    finally:
        os.close(lock)
