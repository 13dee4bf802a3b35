"""What became of the MODULE.PARAMETER words of a command line, which the kernel does not say."""

import functools
import re
from pathlib import Path

from pydantic import BaseModel

from twinbench.mitigations.ignored import module_parameters
from twinbench.mitigations.observation import Observation
from twinbench.plan.model import Arm, Plan
from twinbench.runner.guests import Guest
from twinbench.runner.replies import REPLY_SECONDS
from twinbench.text import one_line


class _Parameters(BaseModel):
    values: dict[str, str]
    loaded: list[str]
    log: str


def with_parameters(
    seen: Observation, plan: Plan, arm: Arm, guest: Guest, kernel: Path | None
) -> Observation:
    """Those of every arm, so that there is a default to compare with. `kernel` is its folder."""
    names = sorted({name for each in plan.arms for name in module_parameters(each)})
    if not names:
        return seen
    found = guest.agent.call("read_parameters", _Parameters, REPLY_SECONDS, names=names)

    def is_unknown(name: str) -> bool:
        module, _, parameter = name.partition(".")
        if module in found.loaded:
            return f"{module}: unknown parameter '{parameter}'" in found.log.replace("-", "_")
        return kernel is not None and _lacks(kernel / "vmlinux", name)

    values = {name: one_line(found.values[name][:200]) for name in names if name in found.values}
    unknown = [name for name in module_parameters(arm) if name not in values and is_unknown(name)]
    return seen.model_copy(update={"parameters": values, "unknown_parameters": tuple(unknown)})


@functools.cache
def _lacks(vmlinux: Path, name: str) -> bool:
    """Not every parameter is in sysfs, but each one's name is in the kernel."""
    pattern = re.escape(name).replace("_", "[-_]") + r"[=\0]"
    return vmlinux.exists() and not re.search(pattern.encode(), vmlinux.read_bytes())
