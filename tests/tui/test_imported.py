import pytest

from twinbench.importing.files import read_files
from twinbench.importing.plan import Choices
from twinbench.importing.run import import_trials
from twinbench.importing.trial_csv import Layout


@pytest.fixture
def imported(tmp_path, monkeypatch):
    rows = [
        f"{number},{arm},job,wall time,{value * size + number},size={size}"
        for number in range(6)
        for size in (1, 2)
        for arm, value in (("[old]", 1000), ("new", 1200)) * 2
    ]
    text = "\n".join(["round,arm,workload,metric,value,params", *rows])
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.csv").write_text(text)
    return import_trials(read_files(["t.csv"], Layout()), Choices(better="lower"), ["twinbench"])


async def test_every_screen_shows_an_import_and_invents_no_machine(imported, make_run, home):
    make_run().end()
    async with home() as viewer:
        await viewer.press("tab")
        await viewer.sees("IMPORTED Trials from t.csv")
        await viewer.press("enter")
        await viewer.sees("[old] (control)", "not verified", "worse", "Imported.")
        assert not [word for word in ("vCPU", "auto", "Steer", "0 s") if word in viewer.text]
        await viewer.press("enter")
        views = ("by round", "median", "so far", "no secondary", "by size", "alone.", "alone.")
        for key, shown in zip("1234567", views, strict=True):
            await viewer.press(key)
            await viewer.sees(shown)
        await viewer.press("h", "space", "space", "c")
        await viewer.sees("Runs side by side")
        assert "not known" in viewer.line_with("host", "bench, kvm")
