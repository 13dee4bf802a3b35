import pytest

from tests.support.runs import PAIR, SIXTY_POINTS
from tests.tui.viewer import LARGE, SMALL
from twinbench import paths

# Of a footer that is not cut off.
LAST_KEYS = ("? Help", "f1 Help", "esc Close", "esc Cancel", "f2 Details")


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


@pytest.mark.parametrize("size", [SMALL, LARGE])
async def test_no_screen_lacks_a_glyph_on_the_linux_console(home, make_run, monkeypatch, size):
    monkeypatch.setenv("TERM", "linux")
    demo = paths.SHIPPED_PLANS / "demo.toml"  # the made-up host's copy
    demo.write_text(demo.read_text().replace("?", ""))
    for name in ("aaaa", "bbbb"):
        run = make_run(
            PAIR.replace("?", "").replace('"syscall"', '"syscall-rate", rate = [100, 900]'),
            name=name,
        )
        run.add_rounds(6)
    tour = {
        "d": "What doctor found",
        "escape s": "Press a to add",
        "q up enter": "a round",
        "escape e": "2 arms",
        "down down enter down down": "Change",
        "escape q tab space space c": "never pooled",
        "x": "format",
        "escape q enter": "Comparisons",
        "m": "Steer this run",
        "q enter": "by round",
        "2": "median",
        "3": "so far",
        "5": "by rate",
    }
    async with home(size) as viewer:
        for keys, sight in tour.items():
            await viewer.press(*keys.split())
            await viewer.sees(sight)
            await viewer.until(lambda: viewer.lines[-1].rstrip().endswith(LAST_KEYS))
            assert "?" not in viewer.text.replace("? Help", "")
            assert viewer.text.encode("cp437", errors="replace").decode("cp437") == viewer.text


async def test_no_color_leaves_no_colour_and_a_cursor_that_shows(make_run, view, monkeypatch):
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
