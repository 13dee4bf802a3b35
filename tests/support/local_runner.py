"""The detached runner, as a program, on a made-up host."""

import sys
from pathlib import Path

import pytest

from tests.support.hosts import MadeUpBackend, kvm_host
from twinbench.execution import __main__ as runner

if __name__ == "__main__":
    MadeUpBackend(kvm_host()).register(pytest.MonkeyPatch())
    runner.main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
