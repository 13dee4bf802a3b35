"""The trial CSV's columns, and the cells that need care, each written and read in one place."""

import contextlib
import json
import math
import re
from collections.abc import Mapping
from typing import Annotated

from pydantic import ConfigDict, Field

from twinbench.model.spec import Label
from twinbench.model.status import Fault
from twinbench.plan.model import Frozen, Scalar
from twinbench.workloads.definition import Area
from twinbench.workloads.params import as_written

# A spreadsheet set to another separator starts a cell after each ; or tab, quoted or not.
_CELL_START = r"(?:^|(?<=[;\t]))"
_FORMULA = "(?=[ '\"]*[-=+@\uff0d\uff1d\uff0b\uff20])"
_NEXT_PARAM = re.compile(r"[\s,;](?=[\w.-]+=)")


LINK_COLUMNS = ("link_load", "link_rate")
COLUMNS = (
    *("round", "arm", "workload", "metric", "value", "unit", "better", "params", "primary"),
    *("valid", "problem", "limited", "run", "twinbench", "host_wait"),
    *("limited_by", "arm_load", "driver_load", "dom0_load", *LINK_COLUMNS, "latencies"),
)


class Terms(Frozen):
    """How a run judged one point, beyond what its trials say. The `twinbench` column, as JSON."""

    model_config = ConfigDict(frozen=True, extra="ignore")  # a later release may say more

    run: str
    arms: dict[str, dict[str, str]]  # in the plan's order, each with its factors' levels
    compare: tuple[tuple[str, str], ...]
    margin: Annotated[float, Field(gt=0, lt=1)]
    family: Annotated[int, Field(ge=1, le=10**9)]
    by_boot: bool = False  # the arms were never up together, so their trials have no pairs
    own_driver: bool = False  # it had a machine of its own
    machines: dict[str, int] = {}  # a number for each arm's, if they were several
    threads: dict[str, int] = {}  # by arm, where it has this many vCPUs at work on a core
    copies: dict[str, Annotated[int, Field(ge=1)]] = {}  # by arm, where it had several
    without_smt: tuple[str, ...] = ()  # arms whose host had it off
    area: Area = "applications"
    resolutions: dict[str, Annotated[float, Field(gt=0, lt=1)]] = {}  # by metric, if not 0.1%
    control_assumed: bool = False  # by an import that was not told it
    judge: tuple[str, ...] = ()
    labels: tuple[Label, ...] = ()
    crashes: tuple[Fault, ...] = ()  # at this point, or at none


def escape(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running the text as a formula."""
    return re.sub(_CELL_START + _FORMULA, "'", text)


def unescape(text: str) -> str:
    return re.sub(f"{_CELL_START}'{_FORMULA}", "", text) if "'" in text else text


def write_params(params: Mapping[str, Scalar]) -> str:
    """As name=value words, or as JSON where those would read back differently."""
    words = " ".join(f"{name}={as_written(value)}" for name, value in params.items())
    with contextlib.suppress(ValueError):
        if words.isprintable() and json.dumps(read_params(words)) == json.dumps(params):
            return words
    return json.dumps(params)


def read_params(text: str) -> dict[str, Scalar]:
    """Raises ValueError."""
    if text.startswith("{"):
        params = json.loads(text)
        if not all(map(_is_scalar, params.values())):
            raise ValueError(text)
        return dict(params)
    words = [word.strip(" ,;").partition("=") for word in _NEXT_PARAM.split(text) if word]
    params = {name.strip(): _typed(value.strip()) for name, sign, value in words if name and sign}
    if len(params) < len(words):
        raise ValueError(text)
    return params


def _typed(text: str) -> Scalar:
    """A number or a switch, if it is spelt as a plan's would be shown."""
    with contextlib.suppress(ValueError, RecursionError):
        value: Scalar = json.loads(text)
        if _is_scalar(value) and as_written(value) == text:
            return value
    return text


def _is_scalar(value: object) -> bool:
    return math.isfinite(value) if isinstance(value, float) else isinstance(value, Scalar)
