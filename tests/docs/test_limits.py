from pathlib import Path

import pytest

from twinbench.agent import frames
from twinbench.machines import agent_client
from twinbench.plan import arms, comparisons, document
from twinbench.plan.units import format_size
from twinbench.stats import delta
from twinbench.workloads import files, points

PAGE = Path(__file__).parents[2] / "docs" / "limits.md"
STATED = {
    "A plan or": format_size(document.MAX_BYTES),
    "Arms": f"{arms.MAX_ARMS}",
    "Pairs": f"{comparisons.MAX_COMPARISONS} each",
    "Points": f"{points.MAX_POINTS:,}",
    "Files for the guests": f"{format_size(files.MAX_BYTES)}, in {files.MAX_FILES:,}",
    "One message": f"{format_size(frames.MAX_FRAME)}, {agent_client.MAX_VALUES:,} values",
    "A command's output": format_size(frames.OUTPUT_LIMIT),
    "A metric's": f"{delta.MAX_VALUE:g}".replace("+", ""),
}


@pytest.mark.parametrize("row", STATED)
def test_the_page_of_limits_gives_the_codes_own(row):
    [line] = [line for line in PAGE.read_text().splitlines() if line.startswith(f"| {row}")]
    assert f"| {STATED[row]}" in line
