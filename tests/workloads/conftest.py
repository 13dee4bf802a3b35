import pytest

from twinbench import paths
from twinbench.plan.reader import read_plan
from twinbench.workloads.expansion import expand

CACHE = """
params.size = { kind = "size", default = "1k", min = 1, max = "1M" }
params.users = { kind = "int", default = 10 }
scales.full.seconds = "30s"
trial.run = "sh load.sh"
metrics = [{ name = "rate", unit = "op/s", better = "higher" }]
"""


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a file below a folder that holds `shipped` (with one workload), `home` and `plan`."""
    monkeypatch.setattr(paths, "DATA", tmp_path / "shipped")
    monkeypatch.setenv("TWINBENCH_HOME", str(tmp_path / "home"))
    (tmp_path / "plan").mkdir()

    def write(name, content):
        file = tmp_path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode())
        return file

    write("shipped/workloads/cache/workload.toml", CACHE)
    write("shipped/workloads/cache/load.sh", "echo rate=1\n")
    return write


@pytest.fixture
def expanded(write, tmp_path):
    """Expands a plan that has one [[workloads]] table for each text."""

    def expanded(*entries, scale="standard"):
        text = "[arms.a]\n[arms.b]\n" + "".join(f"[[workloads]]\n{entry}\n" for entry in entries)
        return expand(read_plan(text, "my.toml"), tmp_path / "plan", scale)

    return expanded
