import tomllib
from pathlib import Path

import pytest

from tests.support.footprints import write_footprint
from twinbench import recorder


def test_the_script_that_is_handed_out_is_the_recorder_itself(twinbench):
    assert twinbench("record", "--script").out == Path(recorder.__file__).read_text()


@pytest.mark.parametrize(
    ("options", "arms"),
    [
        ([], ["off", "default"]),
        (["--arms", "pti"], ["off", "on"]),
        (["--cmdlines", "", "pti=on"], ["a", "b"]),
    ],
)
def test_footprints_become_a_plan_that_passes_its_check(twinbench, tmp_path, options, arms):
    for name in ("day.json", "night.json"):
        write_footprint(tmp_path / name)
    text = twinbench("replay", "day.json", "night.json", *options, "--print-plan").out
    assert list(tomllib.loads(text)["arms"]) == arms
    (tmp_path / "mine.toml").write_text(text)
    checked = twinbench("check", "mine.toml")
    assert checked.status == 0
    assert "night.json" in checked.out


def test_replay_starts_a_run_that_carries_the_footprint(twinbench, tmp_path, monkeypatch):
    def start_run(offers, *_):
        proposal = offers[0].proposal
        [point] = proposal.points
        assert f"replay/{point.env['TB_FOOTPRINT']}" in proposal.files
        raise SystemExit(f"{point.label}, {proposal.budget.rounds} rounds")

    monkeypatch.setattr("twinbench.service.starting.start_run", start_run)
    write_footprint(tmp_path / "web.json")
    ended = twinbench("replay", "web.json", "--rounds", 5)
    assert ended.status == "replay footprint=web.json, 5 rounds"


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["compare", "pti=off", "pti=on", "-w", "replay"], "twinbench replay FILE"),
        (["replay", "gone.json"], "gone.json is no file"),
    ],
)
def test_without_a_footprint_it_says_how_to_get_one(twinbench, arguments, told):
    ended = twinbench(*arguments)
    assert ended.status == 2
    assert told in ended.err
    assert "twinbench record --pid" in ended.err
