"""`make bench`: how soon twinbench answers, and how little it disturbs.

It ends with status 1 if a part could not measure. A target that is missed is only a figure.
"""

import argparse
import os
import sys

from tests.bench.parts import PARTS, run_parts
from twinbench.host.facts import read_facts
from twinbench.host.kvm import why_no_kvm


def main():
    parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of: {', '.join(PARTS)}")
    parts = parser.parse_args().parts or PARTS
    if unknown := [part for part in parts if part not in PARTS]:
        parser.error(f"there is no part '{unknown[0]}'; choose from {', '.join(PARTS)}")
    guests = "emulated guests" if why_no_kvm() else "KVM"
    table, complete = run_parts([f"tests.bench.{part}" for part in parts])
    print(f"\n{read_facts().cpu_model}, {os.cpu_count()} CPUs, {guests}.\n\n{table}")
    sys.exit(not complete)


main()
