"""Building the base image again, against a cold build in an empty cache."""

import os
import shutil
import sys
import time
from pathlib import Path

from tests.bench.figure import Figure, ratio
from tests.bench.viewing import TWINBENCH
from twinbench import paths
from twinbench.process import run_program

# All that a run makes of the image, the agent and a workload before it sends them to libvirt.
READY = """
import pathlib, tempfile
from twinbench.build import definition, disks, image
from twinbench.service.plans import open_plan
from twinbench.workloads.expansion import expand
plan = open_plan("demo")
built = image.find_image(definition.find_definition("base"))
image.verify_image(built)
with tempfile.TemporaryDirectory() as work:
    disks.make_payload(built, expand(plan.plan, plan.folder, "smoke").files, pathlib.Path(work))
"""


def measure(work):
    source = shutil.copytree(paths.DATA.parent, work / "source" / "twinbench")
    (cache := work / "cache").mkdir()
    for tools in paths.cache().glob("tools"):  # Packer, where set-up had to fetch it
        (cache / tools.name).symlink_to(tools)
    environment = {"PYTHONPATH": str(source.parent), "TWINBENCH_CACHE": str(cache)}

    def build():
        started = time.monotonic()
        run_program([*TWINBENCH, "build", "guest"], cwd=work, env=environment)
        run_program([sys.executable, "-c", READY], cwd=work, env=environment)
        return time.monotonic() - started

    cold = build()
    (spy := work / "spy").mkdir()
    (spy / "packer").write_text(f"#!/bin/sh\ntouch '{work}/packer-started'\nexit 1\n")
    (spy / "packer").chmod(0o755)
    environment["PATH"] = f"{spy}:{os.environ['PATH']}"
    again, started = build(), Path(work, "packer-started").exists()
    measured = f"{again:.1f} s; Packer {'started' if started else 'did not start'}"
    yield Figure("Nothing changed", measured, "no start of Packer", not started)
    for changed in ("agent/server.py", "data/workloads/compute/workload.toml"):
        with (source / changed).open("a") as file:
            file.write("# changed\n")
    yield ratio("The agent and a workload changed, against a cold build", build(), cold, 0.1)
