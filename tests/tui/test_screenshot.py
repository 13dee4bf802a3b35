import re
from xml.etree import ElementTree

from tests.tui import screenshot


def test_the_last_run_is_drawn_with_nothing_to_fetch(make_run, tmp_path):
    run = make_run(effects={"syscall": 0.5})
    run.add_rounds(6)
    run.end()
    screenshot.main(file="live.svg")
    svg = (tmp_path / "live.svg").read_text()
    assert "worse" in "".join(ElementTree.fromstring(svg).itertext())
    assert re.findall(r"https?://[^\"]*", svg) == ["http://www.w3.org/2000/svg"]
