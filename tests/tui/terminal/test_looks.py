import re
from itertools import product

import pytest
from rich.color import ColorSystem
from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.strip import Strip

from tests.support.console import find_faint_text, measure_dump
from tests.support.runs import SIXTY_POINTS
from tests.tui.tour import STAGES, walk
from tests.tui.viewer import LARGE, MIDDLE, SMALL, Viewer
from twinbench_tui.app import TwinbenchApp
from twinbench_tui.terminal.colours import ConsoleColours

# Of a footer that is not cut off.
LAST_KEYS = ("? Help", "Close", "Cancel", "Details", "Save", "esc No", "Leave it going")


@pytest.mark.parametrize("size", [SMALL, LARGE])
async def test_the_linux_console_gets_only_glyphs_of_its_font(make_run, view, monkeypatch, size):
    monkeypatch.setenv("TERM", "linux")
    run = make_run('arms.off.cmdline = "pti=off"\narms.on.cmdline = "pti=on"' + SIXTY_POINTS)
    run.add_rounds(7)
    async with view(run, size) as viewer:
        # The key for help, once the footer has been drawn again: nothing lacks a stand-in.
        await viewer.until(lambda: viewer.text.count("?") == 1)
        for keys in ([], ["question_mark"], ["escape", "s"], ["escape", "ctrl+p"]):
            await viewer.press(*keys)
            await viewer.pilot.pause()
            assert viewer.text.encode("cp437", errors="replace").decode("cp437") == viewer.text
            assert {len(line) for line in viewer.lines} == {size[0]}


@pytest.fixture
def scene(ssh, hurry, make_run, save_plan, monkeypatch, tmp_path):
    monkeypatch.setenv("TERM", "linux")
    return {
        "monkeypatch": monkeypatch,
        "make_run": make_run,
        "save_plan": save_plan,
        "tmp_path": tmp_path,
    }


@pytest.mark.parametrize("size", [SMALL, MIDDLE])
@pytest.mark.parametrize("stage", STAGES)
async def test_every_screen_can_be_read_on_the_linux_console(scene, stage, size):
    first, stops = stage(**scene)
    async with TwinbenchApp(first).run_test(size=size, notifications=True) as pilot:
        viewer = Viewer(pilot)
        async for sight in walk(viewer, stops):
            await viewer.until(lambda: viewer.lines[-1].rstrip().endswith(LAST_KEYS))
            assert find_faint_text(viewer.output) == [], sight
            assert viewer.text.encode("cp437", errors="replace").decode("cp437") == viewer.text
            # What lacks a stand-in becomes a question mark, where no question ends.
            assert not re.search(r"(?<![\w])\?(?! Help|  )", viewer.text), viewer.text


def test_the_console_shows_any_style_legibly():
    colours = [None, "default", *(f"color({x})" for x in range(16)), "#1e1e1e", "#0178d4"]
    looks = ("bold", "dim", "italic", "underline", "reverse")
    for letters, ground, *chosen in product(colours, colours, *[(False, True)] * len(looks)):
        style = Style(color=letters, bgcolor=ground, **dict(zip(looks, chosen, strict=True)))
        [sent] = ConsoleColours().apply([Segment("text", style)], Color(0, 0, 0))
        output = Strip.render_style(sent.style, sent.text, ColorSystem.STANDARD)
        assert find_faint_text(output) == [], style


@pytest.mark.parametrize(
    ("codes", "letters", "ground"),
    [("2", (85, 85, 85), (0, 0, 0)), ("1;7;33", (85, 85, 85), (170, 85, 0))],
)
def test_dim_text_and_bold_labels_would_be_too_faint(codes, letters, ground):
    assert find_faint_text(f"\x1b[{codes}mfaint\x1b[0m clear") == [("faint", letters, ground)]


def test_a_screen_dump_is_measured_cell_by_cell():
    pixels = bytearray(720 * 400 * 3)
    for row, column, grey in ((0, 1, 0xA8), (24, 79, 0x54)):
        at = 3 * ((row * 16 + 15) * 720 + column * 9 + 8)
        pixels[at : at + 3] = [grey] * 3
    found = measure_dump(b"P6\n720 400\n255\n" + pixels)
    assert found == pytest.approx({(0, 1): 8.8, (24, 79): 2.8}, abs=0.05)


@pytest.mark.parametrize("terminal", ["xterm-256color", "linux"])
async def test_no_color_leaves_no_colour_and_a_cursor_that_shows(
    make_run, view, monkeypatch, terminal
):
    monkeypatch.setenv("TERM", terminal)
    monkeypatch.setenv("NO_COLOR", "1")
    run = make_run(effects={"syscall": 0.5})
    run.add_rounds(6)
    async with view(run) as viewer:
        for keys in ([], ["t"]):
            await viewer.press(*keys)
            await viewer.pilot.pause()
            styles = {each.style for strip in viewer.strips for each in strip if each.style}
            colours = {colour for style in styles for colour in (style.color, style.bgcolor)}
            assert all(colour is None or colour.is_default for colour in colours)
        assert viewer.style_of("syscall", below=2).reverse


async def test_a_light_terminal_starts_light_and_t_turns_it_dark(make_run, view, monkeypatch):
    def brightness():
        return sum(viewer.style_of("kernel").bgcolor.triplet)

    monkeypatch.setenv("COLORFGBG", "0;15")
    async with view(make_run()) as viewer:
        assert brightness() > 600
        await viewer.press("t")
        await viewer.until(lambda: brightness() < 150)
