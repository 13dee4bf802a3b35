import os
import tomllib

from tests.support.footprints import write_footprint
from twinbench import paths


async def test_a_footprint_is_picked_and_becomes_a_plan_that_can_start(home, tmp_path):
    os.utime(write_footprint(tmp_path / "older.json"), (0, 0))
    write_footprint(tmp_path / "newer.json")
    (tmp_path / "other.json").write_text("{}")
    async with home() as viewer:
        await viewer.press("R")
        await viewer.sees("twinbench record --pid N", "< newer.json >", "< demo >")
        await viewer.press("left")
        await viewer.sees("< older.json >")
        await viewer.press("enter")
        await viewer.sees("Compose replay-older", "2 arms, 1 point")
        await viewer.press("ctrl+r")
        await viewer.sees("Start replay-older", "2 arms: off, on")
    plan = tomllib.loads((paths.home() / "plans/replay-older.toml").read_text())
    assert plan["workloads"] == [{"name": "replay", "footprint": str(tmp_path / "older.json")}]


async def test_a_wrong_path_is_explained_and_can_be_corrected(home, tmp_path):
    (tmp_path / "kept").mkdir()
    write_footprint(tmp_path / "kept/web.json")
    (tmp_path / "notes.txt").write_text("hello")
    async with home() as viewer:
        await viewer.press("R")
        await viewer.sees("the file's path")
        await viewer.write("notes.txt")
        await viewer.press("enter")
        await viewer.sees("is not JSON")
        await viewer.write("kept/web.json")
        await viewer.press("enter")
        await viewer.sees("Compose replay-web")
