import importlib
import pkgutil
from collections import Counter
from pathlib import Path

import pytest
from textual.binding import Binding

import twinbench_tui
from twinbench_tui import keys


def list_bindings():
    """Of every screen and widget, whether or not they were made from the table."""
    for found in pkgutil.walk_packages(twinbench_tui.__path__, "twinbench_tui."):
        for each in vars(importlib.import_module(found.name)).values():
            if isinstance(each, type) and each.__module__ == found.name:
                for binding in Binding.make_bindings(vars(each).get("BINDINGS", ())):
                    yield each.__name__, binding


def test_no_key_is_in_the_table_twice():
    names = Counter(name for key in keys.TABLE for name in key.names.split(","))
    assert [name for name, count in names.items() if count > 1] == []


def test_every_screen_uses_a_key_only_for_what_the_table_says():
    bindings = list(list_bindings())
    strays = [
        f"{owner}: {binding.key} for {binding.description or binding.action}"
        for owner, binding in bindings
        if not (key := keys.BY_NAME.get(binding.key))
        or (key.labels and binding.description not in key.labels)
    ]
    assert {"HomeScreen", "LiveScreen", "Form"} < {owner for owner, _ in bindings}
    assert strays == []


def test_the_manual_has_every_key():
    manual = (Path(__file__).parents[2] / "docs" / "tui.md").read_text()
    used = {keys.BY_NAME[binding.key] for _, binding in list_bindings()}
    names = [key.shown if key.shown[1:] else f"`{key.shown}`" for key in used if key.labels]
    assert [name for name in names if name not in manual] == []


@pytest.mark.parametrize("way", [[], ["enter"], ["r"], ["enter", "enter"]])
async def test_q_leaves_from_any_depth(home, make_run, way):
    make_run().add_rounds(1)
    async with home() as viewer:
        await viewer.press("tab")
        for key in way:
            before = viewer.app.screen
            await viewer.press(key)
            await viewer.until(lambda before=before: viewer.app.screen is not before)
        await viewer.press("q")
        await viewer.until(lambda: viewer.app.return_code == 0)
