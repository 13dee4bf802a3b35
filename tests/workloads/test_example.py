"""The example's client, against a stand-in for BusyBox that serves pages of a chosen size."""

import os
import subprocess

import pytest

from twinbench.workloads.catalog import load
from twinbench.workloads.reading import read_trial
from twinbench.workloads.scaffold import EXAMPLE

BUSYBOX = '#!/bin/sh\nshift 4\nhead -c "$(($# * SERVED))" /dev/zero\n'


@pytest.mark.parametrize(("served", "valid"), [(100, True), (99, False), (101, False), (0, False)])
def test_a_trial_counts_only_if_every_page_arrives_whole(tmp_path, served, valid):
    (tmp_path / "busybox").write_text(BUSYBOX)
    (tmp_path / "busybox").chmod(0o755)
    definition = load(EXAMPLE, "example")
    env = {
        "PATH": f"{tmp_path}:{os.defpath}",
        "SERVED": str(served),
        "TB_PAGE_SIZE": "100",
        "TB_SECONDS": "0.02",
        "TB_ARM_ADDRESS": "unused",
    }
    done = subprocess.run(
        ["sh", "-c", definition.trial.run], cwd=EXAMPLE, env=env, capture_output=True, text=True
    )
    reading = read_trial(
        definition, status=done.returncode, stdout=done.stdout, stderr=done.stderr, elapsed=1
    )
    assert 0 < reading.values["throughput"] < reading.found["requests"] / 0.02
    assert reading.problem is None if valid else "pages did not arrive whole" in reading.problem
