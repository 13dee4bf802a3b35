"""Draws a stored run's live screen: python -m tests.tui.screenshot [RUN [FILE]]."""

import asyncio
import os
import re
import sys
from pathlib import Path

from twinbench.analysis.result import Result
from twinbench.errors import TwinbenchError
from twinbench.files import write_durably
from twinbench.service.reports import read_results
from twinbench.store.catalog import find_run
from twinbench_tui.app import TwinbenchApp
from twinbench_tui.live.screen import LiveScreen

_WIDTH = 124
_OTHER_LINES = 31  # beside the rows


async def draw(result: Result) -> str:
    """An SVG that fetches nothing: it takes the reader's own monospaced font."""
    app = TwinbenchApp(LiveScreen(result, leave_when_done=False))
    rows = len(result.judged_rows) + len(result.interactions)
    several = len(result.spec.plan.comparisons) > 1
    rows += len({each.label if several else each.workload for each in result.spec.points})
    async with app.run_test(size=(_WIDTH, min(max(rows + _OTHER_LINES, 24), 48))) as pilot:
        await pilot.pause(0.5)
        svg = app.export_screenshot(title="twinbench")
    svg = re.sub(r"\s*@font-face\s*\{[^}]*\}|\s*<!--.*?-->", "", svg)
    svg = svg.replace("<svg ", '<svg xml:space="preserve" ', 1)  # or some viewers drop spaces
    return svg.replace("Fira Code, monospace", "DejaVu Sans Mono, Menlo, Consolas, monospace")


def main(run: str = "last", file: str = "docs/live.svg") -> None:
    for name in ("NO_COLOR", "COLORFGBG", "TEXTUAL_THEME", "TERM"):  # the same from any terminal
        os.environ.pop(name, None)
    try:
        [result] = read_results([find_run(run)])
        write_durably(Path(file), asyncio.run(draw(result)))
    except TwinbenchError as error:
        sys.exit(f"Error: {error.message}\n{error.hint or ''}".strip())
    except OSError as error:
        sys.exit(f"Error: Cannot write {file}: {error.strerror}.\nChoose another.")
    print(f"Drew run {result.spec.id} in {file}")


if __name__ == "__main__":
    main(*sys.argv[1:3])
