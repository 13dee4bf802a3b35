import json
import sys
from typing import NamedTuple

import pytest

from tests.support.hosts import MadeUpBackend, kvm_host
from twinbench.cli import main


class Ended(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def backend(monkeypatch):
    return MadeUpBackend(kvm_host(why_no_reboots=None)).register(monkeypatch)


@pytest.fixture
def connections(backend):
    return backend.surveyed


@pytest.fixture
def twinbench(tmp_path, monkeypatch, capsys, connections):
    """The whole command, in this process, in an empty home on a made-up host."""
    monkeypatch.setenv("TWINBENCH_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("TWINBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(main.signal, "signal", lambda *_: None)
    monkeypatch.setattr(
        "twinbench.service.starting.spawn_runner", lambda *_: pytest.fail("a run began")
    )

    def twinbench(*arguments):
        monkeypatch.setattr(sys, "argv", ["twinbench", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main.main()
        return Ended(ending.value.code, *capsys.readouterr())

    return twinbench


@pytest.fixture
def imported(twinbench, tmp_path):
    def imported(content, *options):
        (tmp_path / "t.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return twinbench("import", "t.csv", *options)

    return imported
