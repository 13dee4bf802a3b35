"""`make bench`: how soon twinbench answers, and how little it disturbs. It passes no judgement."""

import argparse
import importlib
import os
import tempfile
from pathlib import Path

from twinbench.host.facts import read_facts
from twinbench.host.kvm import why_no_kvm

# Each is a module here whose `measure(work)` yields figures.
PARTS = (
    "commands",
    "large_run",
    "many_runs",
    "viewers",
    "boot",
    "demo",
    "set_up",
    "rebuild",
    "damage",
)


def main():
    parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of: {', '.join(PARTS)}")
    parts = parser.parse_args().parts or PARTS
    if unknown := [part for part in parts if part not in PARTS]:
        parser.error(f"there is no part '{unknown[0]}'; choose from {', '.join(PARTS)}")
    guests = "emulated guests" if why_no_kvm() else "KVM"
    print(f"{read_facts().cpu_model}, {os.cpu_count()} CPUs, {guests}.")
    for part in parts:
        print(f"\n{part} (load average {os.getloadavg()[0]:.1f})", flush=True)
        with tempfile.TemporaryDirectory(prefix="twinbench-bench-") as work:
            os.environ["TWINBENCH_HOME"] = f"{work}/home"
            for figure in importlib.import_module(f"tests.bench.{part}").measure(Path(work)):
                outcome = {True: "met", False: "MISSED", None: ""}[figure.met]
                target = f"; target: {figure.target}" if figure.target else ""
                print(f"  {outcome:7}{figure.what}: {figure.measured}{target}", flush=True)


main()
