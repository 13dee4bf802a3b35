import importlib
import os
from pathlib import Path

import pytest

from tests.bench import parts

START = "from tests.bench.figure import Figure\ndef measure(work):\n"
# Like a runner, it outlives its part, and ends when it is told to.
LEAVES_A_RUN = """
    import os, pathlib
    from twinbench.execution.control import listen
    from twinbench.store import catalog, ownership
    ownership.take_ownership(file := catalog.new_run_file())
    file.touch()
    (listener := listen(file)).settimeout(60)
    if not os.fork():
        os.closerange(0, 3)
        pathlib.Path(__file__).with_name("order").write_bytes(listener.accept()[0].recv(999))
    os._exit(1)
    yield
"""
MADE_UP = {
    "leaves_a_run": LEAVES_A_RUN,
    "misses": "yield Figure('Speed', '3 s\\nor so', '2 s', False); yield Figure('Size', '1 MB')",
    "fails": "yield Figure('Before', '1 s', '2 s', True); raise SystemExit('No guest came up.')",
    "crashes": "import os; os._exit(9); yield",
    "hangs": "import time; time.sleep(100); yield",
    "meets": "print('chatter', end=''); yield Figure('Last', '1 s', '2 s', True)",
}


@pytest.fixture(autouse=True)
def made_up_parts(tmp_path, monkeypatch):
    for name, body in MADE_UP.items():
        (tmp_path / f"{name}.py").write_text(f"{START}    {body}\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)


def test_it_goes_on_after_a_part_that_misses_or_fails_and_has_one_table(capsys):
    table, complete = parts.run_parts(["misses", "fails", "crashes", "absent", "meets"])
    assert not complete and "No guest came up." in capsys.readouterr().err
    assert [" ".join(line.split()) for line in table.splitlines()[1:]] == [
        "misses MISSED Speed 3 s or so 2 s",
        "misses Size 1 MB",
        "fails met Before 1 s 2 s",
        "fails FAILED The rest of this part its error is above",
        "crashes FAILED The rest of this part its error is above",
        "absent FAILED The rest of this part its error is above",
        "meets met Last 1 s 2 s",
        "",
        "2 met, 1 missed, 3 failed.",
    ]


def test_a_miss_is_no_failure():
    assert parts.run_parts(["misses"])[1]


def test_a_part_that_hangs_is_ended(monkeypatch):
    monkeypatch.setattr(parts, "PATIENCE_SECONDS", 0.5)
    table, complete = parts.run_parts(["hangs"])
    assert not complete and "it took too long" in table


def test_a_run_that_a_part_leaves_behind_is_stopped(tmp_path):
    parts.run_parts(["leaves_a_run"])
    assert '"stop"' in (tmp_path / "order").read_text()


def test_every_module_that_measures_is_a_part_and_can_be_imported():
    files = Path(__file__).parent.glob("*.py")
    assert {file.stem for file in files if "\ndef measure(" in file.read_text()} == {*parts.PARTS}
    for part in parts.PARTS:
        importlib.import_module(f"tests.bench.{part}")
