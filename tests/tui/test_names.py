from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from textual.content import Content

from twinbench_tui.names import shorten_apart, shorten_names


def shorten(width, *names):
    return list(shorten_names(names, width).values())


def test_names_that_fit_stay_whole_and_unlike_ones_keep_their_start():
    assert shorten(10, "bind", "context-switch") == ["bind", "context-s…"]


def test_kernels_keep_the_version_between_what_they_share():
    short = shorten(14, "vmlinuz-debian-6.12.48+deb13-amd64", "vmlinuz-debian-6.12.57+deb13-amd64")
    assert "6.12.48" in short[0]
    assert "6.12.57" in short[1]


def test_command_lines_keep_the_setting_that_differs():
    off, on = shorten(
        20, *(f"quiet loglevel=3 nosmt pti={x} audit=0 panic=1" for x in ("off", "on"))
    )
    assert "pti=off" in off
    assert "pti=on" in on


def test_a_name_that_another_only_extends_keeps_its_end():
    plain, more = shorten(14, "mitigations=auto quiet", "mitigations=auto quiet nosmt")
    assert plain.endswith("quiet")
    assert more.endswith("nosmt")


def test_styles_stay_with_their_letters():
    cells = [Content.assemble("a long start that both have ", (x, "bold")) for x in ("one", "two")]
    short = shorten_apart(cells, 12)[1]
    assert [short.plain[span.start : span.end] for span in short.spans] == ["two"]


@given(st.sets(st.text("ab-1界", min_size=1, max_size=30), max_size=12), st.integers(5, 20))
def test_names_that_differ_still_differ_and_fit(names, width):
    short = shorten(width, *names)
    assert len(set(short)) == len(names)
    assert all(cell_len(each) <= width for each in short)
