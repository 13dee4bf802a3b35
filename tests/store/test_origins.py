"""Specs and failures keep all that they hold on their way through a file."""

import json

import pytest
from pydantic import ValidationError

from tests.support.runs import MadeUpRun, make_host, make_spec
from twinbench.build.definition import find_definition
from twinbench.model.host import HostFacts
from twinbench.model.spec import Imported, Label, Measured, Pending, Unbuilt
from twinbench.store.meta_json import read_spec, read_status, write_spec

ORIGINS = {
    "imported": Imported(source="t.csv", by_boot=True, labels=(Label("emulated", "Yes."),)),
    "guessed": Imported(source="t.csv", control_assumed=True),
    "pending": Pending(uri="qemu+ssh://south/system", folder="/plans", rounds=3, seconds=60),
    "unbuilt": Measured(
        host=make_host(facts=HostFacts(kernel=None, cpus=4)),
        build=Unbuilt(image=find_definition("base"), folder="/plans", digests={"k.deb": "0"}),
        seed=7,
    ),
}


@pytest.mark.parametrize("origin", ORIGINS.values(), ids=ORIGINS)
def test_each_origin_comes_back_as_it_was_and_is_stored_under_the_same_keys(tmp_path, origin):
    measured, _ = make_spec("a1", tmp_path)
    spec = measured.changed(origin=origin)
    assert read_spec(write_spec(spec)) == spec
    assert json.loads(write_spec(spec)).keys() == json.loads(write_spec(measured)).keys()


def test_only_a_measured_run_has_a_host(tmp_path):
    spec, _ = make_spec("a1", tmp_path)
    hosts = {name: spec.changed(origin=each).host for name, each in ORIGINS.items()}
    assert [name for name, host in hosts.items() if host] == ["unbuilt"]
    assert hosts["unbuilt"].facts.model_dump() == {"kernel": None, "cpus": 4}


@pytest.mark.parametrize("changes", [{"stat": "paused"}, {"state": "asleep"}, {"dropped": [1]}])
def test_a_wrong_key_or_value_is_not_written(tmp_path, changes):
    with MadeUpRun(tmp_path / "a1.db") as run:
        before = run.writer.status()
        with pytest.raises(ValidationError):
            run.writer.update(**changes)
        assert run.writer.status() == before


def test_a_record_refuses_a_misspelt_change():
    with pytest.raises(TypeError, match="hostnmae"):
        make_host().changed(hostnmae="x")


@pytest.mark.parametrize(
    ("message", "public"),
    [
        ("Cannot reach qemu+ssh://south/system: ssh: 192.0.2.7 refused", "Cannot reach the host."),
        ("The setup of arm a ended with status 1: key", "The setup of arm a ended with status 1."),
        ("The disk is full.", None),
    ],
)
def test_a_failure_stored_without_its_public_form_gets_one(message, public):
    stored = {"state": "failed", "budget": {"rounds": 1}, "failure": {"message": message}}
    failure = read_status(json.dumps(stored)).failure
    assert (failure.message, failure.public and failure.public.message) == (message, public)
