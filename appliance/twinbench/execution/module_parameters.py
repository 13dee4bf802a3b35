"""What became of the MODULE.PARAMETER words of a command line, which the kernel does not say."""

import functools
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from twinbench.machines.replies import Parameters
from twinbench.mitigations.observation import Observation
from twinbench.plan.model import Arm
from twinbench.text import one_line
from twinbench.verify.ignored import module_parameters


def with_parameters(
    seen: Observation,
    arms: Iterable[Arm],
    arm: Arm,
    read: Callable[[list[str]], Parameters],
    kernel: Path | None,
) -> Observation:
    """Those of every arm, for a default to compare with. `kernel` is its folder in the cache."""
    names = sorted({name for each in arms for name in module_parameters(each)})
    if not names:
        return seen
    found = read(names)

    def is_unknown(name: str) -> bool:
        module, _, parameter = name.partition(".")
        if module in found.loaded:
            return f"{module}: unknown parameter '{parameter}'" in found.log.replace("-", "_")
        return kernel is not None and _lacks(kernel / "vmlinux", name)

    values = {name: one_line(found.values[name][:200]) for name in names if name in found.values}
    unknown = [name for name in module_parameters(arm) if name not in values and is_unknown(name)]
    return seen.changed(parameters=values, unknown_parameters=tuple(unknown))


@functools.cache
def _lacks(vmlinux: Path, name: str) -> bool:
    """Not every parameter is in sysfs, but each one's name is in the kernel."""
    if not vmlinux.exists():
        return False
    content, pattern = vmlinux.read_bytes(), re.escape(name).replace("_", "[-_]") + r"[=\0]"
    starts = (match.start() for match in re.finditer(pattern.encode(), content))
    return all(re.match(rb"\w", content[start - 1 : start]) for start in starts)  # as in zswap.
