"""The builder's own process, with a stand-in for the build inside it."""

import sys

import pytest

from twinbench.build.definition import find_definition
from twinbench.errors import BuildError
from twinbench.progress import Update
from twinbench.service import builder

STAND_IN = """
import pathlib, sys, time
from twinbench.errors import BuildError
from twinbench.service import builder

def build(definition, progress, refresh):
    try:
        progress(builder.Update(f"Image {definition.name}", "a line"))
        time.sleep(0 if refresh else 60)
        raise BuildError("No room.", "Make some.")
    finally:
        pathlib.Path("tidied").touch()

builder.build_guest = build
builder.main(*sys.argv[1:])
"""


@pytest.fixture(autouse=True)
def stand_in(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(builder, "_COMMAND", (sys.executable, "-c", STAND_IN))


def test_progress_and_failure_cross_from_the_other_process():
    told = []
    with pytest.raises(BuildError, match="No room") as raised:
        builder.Builder().run(find_definition("base"), told.append, True)
    assert (told, raised.value.hint) == ([Update("Image base", "a line")], "Make some.")


def test_a_cancelled_build_tidies_up(tmp_path):
    build = builder.Builder()
    with pytest.raises(BuildError, match="ended early"):
        build.run(find_definition("base"), lambda *_: build.cancel())
    assert (tmp_path / "tidied").exists()
