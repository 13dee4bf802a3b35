"""Has virt-v2v read an OVA. It checks the digests and the descriptor, and boots nothing."""

import re
from pathlib import Path

from twinbench.process import find_program, run_program

HARDWARE = (
    "hypervisor type: vmware",
    f"memory: {4 << 30} (bytes)",
    "nr vCPUs: 2",
    "firmware: bios",
    "0 [scsi]",
    'Bridge "VM Network" [vmxnet3]',
)


def assert_ova_is_accepted(path: Path) -> None:
    assert find_program("virt-v2v"), "Install the package virt-v2v."
    said = run_program(["virt-v2v", "-i", "ova", path.absolute(), "--print-source"])
    # A manifest that it cannot parse, or a missing file, costs only a warning.
    assert not re.search("warning", said, re.IGNORECASE), said
    assert [line for line in HARDWARE if line not in said] == [], said
