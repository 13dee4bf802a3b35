"""doctor --save and check --host."""

import json
from pathlib import Path

import pytest

from tests.support.servers import SERVERS, hybrid, isolating, xeon
from twinbench.machines.host_file import read_host, write_host


@pytest.fixture
def saved(tmp_path):
    def saved(host):
        write_host(host, tmp_path / "host.json")
        return tmp_path / "host.json"

    return saved


@pytest.mark.parametrize("name", SERVERS)
def test_a_saved_host_gets_the_plan_that_it_would_get_itself(twinbench, backend, monkeypatch, name):
    monkeypatch.setattr("twinbench.service.doctor.checks.examine", lambda _: [])
    backend.host = SERVERS[name]()
    assert twinbench("doctor", "--save", "host.json").status == 0
    there = twinbench("check", "capacity", "--json").json
    backend.surveyed.clear()
    here = twinbench("check", "capacity", "--host", "host.json", "--json").json

    assert backend.surveyed == []
    assert here.pop("bill") and set(here.pop("warnings")) >= set(there.pop("warnings"))
    assert here == there


def test_check_draws_the_map_that_the_manual_shows(twinbench, saved):
    manual = (Path(__file__).parents[2] / "docs/placement.md").read_text().split("```")[1]
    assert manual in twinbench("check", "devices", "--host", saved(isolating())).out


def test_check_gives_the_bills_lines_and_what_an_old_qemu_hides(twinbench, saved):
    found = twinbench("check", "pti", "--host", saved(hybrid()), "--json").json
    lines = {(line["where"], line["switch"]) for line in found["bill"]}
    assert {("host", "vmscape=off"), ("host", "nosmt"), ("guest", "nospectre_v1")} <= lines
    assert ("guest", "vmscape=off") not in lines
    assert "QEMU 7.2 cannot pass on bhi-ctrl" in " ".join(found["warnings"])


def test_what_the_host_would_refuse_is_refused(twinbench, saved):
    ended = twinbench("check", "host-mitigations", "--host", saved(xeon()))
    assert ended.status == 2 and "reboots no host but its own appliance" in ended.err
    appliance = saved(xeon(why_no_reboots=None, appliance=True))
    assert twinbench("check", "host-mitigations", "--host", appliance).status == 0


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_went_through_windows_reads_the_same(saved, encoding):
    path = saved(xeon())
    path.write_text(path.read_text(), encoding, newline="\r\n")
    assert read_host(path) == xeon()


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda text: text[:200], "does not describe a host"),
        (lambda _: '{"format": 1, "checks": []}', "does not describe a host"),
        (lambda text: text.replace('"host_format": 1', '"host_format": 2'), "newer twinbench"),
        (lambda text: text.replace('"node": 0', '"node": "a"'), "host.cores[1].node"),
        (lambda text: text.replace("qemu:///system", "qemu://["), "host.uri"),
        (lambda text: text.replace('"10.0.2"', '"new"').replace('"11.3.0"', '"11.x"'), "versions"),
    ],
)
def test_a_spoilt_file_is_refused_with_the_next_step(twinbench, saved, spoil, said):
    path = saved(xeon())
    path.write_text(spoil(path.read_text()))
    ended = twinbench("check", "pti", "--host", path)
    assert ended.status == 2 and said in ended.err


def test_a_file_that_a_real_doctor_saved_opens(twinbench):
    """From the rig: two nodes of two cores with siblings, and 128 huge pages on the second."""
    path = Path(__file__).with_name("saved-host.json")
    assert twinbench("check", "pti", "--host", path, "--json").json["placement"]["arms"] == [6, 7]
    assert read_host(path).nodes[1].free_pages == {2 << 20: 128}


def test_saving_replaces_only_an_earlier_description(twinbench, saved, monkeypatch, tmp_path):
    monkeypatch.setattr("twinbench.service.doctor.checks.examine", lambda _: [])
    (tmp_path / "plan.toml").write_text("title = 'mine'")
    assert twinbench("doctor", "--save", "plan.toml").status == 2
    assert (tmp_path / "plan.toml").read_text() == "title = 'mine'"
    path = saved(xeon())
    assert twinbench("doctor", "--save", path).status == 0
    assert json.loads(path.read_text())["host"]["cpu_model"] == "Made-up CPU"
