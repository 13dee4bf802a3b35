"""Adding a small set of packages to the base image."""

import os
import time

from tests.bench.figure import Figure
from twinbench import paths
from twinbench.build.definition import find_definition, with_packages
from twinbench.build.image import build_image

PACKAGES = ("jq", "sysbench")


def measure(work):
    base = build_image(find_definition("base"), print)
    (work / "cache/images").mkdir(parents=True)
    (work / "cache/images" / base.folder.name).symlink_to(base.folder)
    os.environ["TWINBENCH_CACHE"] = str(work / "cache")
    started = time.monotonic()
    layer = build_image(with_packages(find_definition("base"), PACKAGES), lambda _: None)
    seconds, size = time.monotonic() - started, layer.disk.stat().st_size / 1e6
    log = (paths.cache() / "images/base+.log").read_text()
    number, unit = log.partition("After this operation, ")[2].split()[:2]
    installed = float(number) / {"kB": 1000, "MB": 1}[unit]
    what = f"A layer with {' and '.join(PACKAGES)}"
    yield Figure(what, f"{seconds:.0f} s", "under 30 s", seconds < 30)
    measured = f"{size:.1f} MB, for {installed:.1f} MB installed"
    yield Figure("  Its size", measured, "at most 5 MB over 1.5x", size <= installed * 1.5 + 5)
