import threading

import pytest

from tests.support.made_up_machine import MadeUpMachine
from twinbench.machines.ssh import backend


@pytest.fixture
def machine(tmp_path, monkeypatch):
    return MadeUpMachine(tmp_path / "rack1", monkeypatch)


@pytest.fixture
def racks(tmp_path, monkeypatch, machine):
    """Three machines on one network, which the real back end finds by their names."""
    racks = {"rack1": machine}
    for number in (2, 3):
        racks[f"rack{number}"] = other = MadeUpMachine(tmp_path / f"rack{number}", monkeypatch)
        other.cards[0]["address"] = f"10.0.0.{number + 1}/24"

    one_at_a_time = threading.Lock()

    def survey(uri):
        with one_at_a_time:
            return racks[uri.removeprefix("ssh://")[:5]].survey(uri)

    monkeypatch.setattr(backend, "survey_machine", survey)
    monkeypatch.setenv("TWINBENCH_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("TWINBENCH_CACHE", str(tmp_path / "cache"))
    return racks
