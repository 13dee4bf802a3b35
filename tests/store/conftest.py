import pytest

from tests.support.runs import MadeUpRun


@pytest.fixture
def live(tmp_path):
    with MadeUpRun(tmp_path / "a1b2c3d4.db", effects={"syscall": 0.1}) as run:
        yield run


@pytest.fixture
def finished(live):
    """The path of a run of two rounds."""
    live.add_rounds(2)
    live.end()
    return live.path
