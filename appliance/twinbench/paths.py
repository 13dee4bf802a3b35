"""Where runs, built images and the shipped data live."""

import os
from pathlib import Path

import platformdirs

DATA = Path(__file__).parent / "data"
AGENT = Path(__file__).parent / "agent"
REMOTE = Path(__file__).parent / "remote"
SHIPPED_PLANS = Path(__file__).parent / "plans"


def home() -> Path:
    """The operator's runs, plans and workloads."""
    return _from_environment("TWINBENCH_HOME") or platformdirs.user_data_path("twinbench")


def cache() -> Path:
    """Images, kernels and tools: all of it can be built again."""
    return _from_environment("TWINBENCH_CACHE") or platformdirs.user_cache_path("twinbench")


def _from_environment(name: str) -> Path | None:
    value = os.environ.get(name)
    return Path(value).expanduser().absolute() if value else None
