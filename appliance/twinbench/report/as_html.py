"""The result as one HTML file: no script, and nothing to fetch.

Blocks are laid out by templates/blocks.html. A figure names a template of its own.
"""

from collections.abc import Sequence

import jinja2

from twinbench import __version__
from twinbench.analysis.result import Result
from twinbench.report.blocks import Section
from twinbench.report.sections import write_parts
from twinbench.text import printable


def render(results: Sequence[Result]) -> str:
    return render_page(write_parts(results), [result.spec.id for result in results])


def render_page(parts: Sequence[Sequence[Section]], runs: Sequence[str] = ()) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("twinbench.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        finalize=_clean,
    )
    environment.filters["kind"] = lambda block: type(block).__name__.lower()
    environment.filters["percent"] = lambda place: f"{place * 100:.2f}%"
    page = environment.get_template("page.html")
    return page.render(parts=parts, runs=runs, version=__version__)


def _clean(value: object) -> object:
    """Value by value: across the whole page, an escape sequence could swallow a tag."""
    return printable(value) if type(value) is str else value
