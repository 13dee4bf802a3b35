"""Which runs belong to a calibration. It holds no results: those come from the runs' files."""

from typing import Literal

from pydantic import BaseModel, Field

MOST_RUNS = 1000


class CalibrationRun(BaseModel):
    """Stored before its run starts, and never removed."""

    run: str = Field(pattern="^[0-9a-f]+$")
    effect: float  # none in an A/A run
    launched: bool = False  # from then on, a missing file is a lost run, not one to start
    refusal: str | None = None  # why it could not be resumed


class Calibration(BaseModel):
    format: Literal[1] = 1
    uri: str | None = None
    runs: int = Field(default=20, ge=1, le=MOST_RUNS)
    planted_runs: int = Field(default=5, ge=0, le=MOST_RUNS)  # of each effect
    entries: list[CalibrationRun] = []
