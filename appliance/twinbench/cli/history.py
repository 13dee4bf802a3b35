"""twinbench history."""

import json
from pathlib import Path

import click

from twinbench.cli.options import plain_option, tag_option, workload_filter
from twinbench.cli.output import build_progress, json_option, show
from twinbench.cli.reporting import save_report
from twinbench.report.formats import format_for


@click.command()
@tag_option("Only runs with this tag.")
@click.option("--host", metavar="NAME", help="Default: that of the latest run.")
@workload_filter("Only this one.")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write here: .html, .json or text.",
)
@click.option("--force", is_flag=True, help="Let -o replace a file that is not an earlier report.")
@plain_option
@json_option
def history(
    tags: tuple[str, ...],
    host: str | None,
    workloads: list[str],
    output: Path | None,
    force: bool,
    plain: bool,
    as_json: bool,
) -> None:
    """Follow each comparison, and each control's level, over the runs of one host.

    It marks where one shifted, and says what else changed at that run.

    \b
    twinbench history --tag nightly
    twinbench history --tag nightly -o history.html
    """
    from twinbench.report.as_html import render_page
    from twinbench.report.as_text import join_sections
    from twinbench.report.history import describe_history, write_history
    from twinbench.service.history import read_history
    from twinbench_tui.terminal.fitness import can_draw

    kind = format_for(output.suffix if output else "", "json" if as_json else "text")
    if kind not in (["json"] if as_json else ["text", "html", "json"]):
        wanted = "--json asks for JSON" if as_json else "A history is written as HTML, JSON or text"
        raise click.UsageError(f"{wanted}, and -o {output} asks for {kind}.")
    with build_progress() as progress:
        found = read_history(tags, host, workloads, progress)
    if found.series and not (output or plain or as_json) and can_draw():
        from twinbench_tui.app import show_history

        show_history(found)
        return
    if kind == "json":
        text = json.dumps({"format": 1, **describe_history(found)}, indent=1)
    else:
        sections = write_history(found)
        text = render_page([sections]) if kind == "html" else f"{join_sections(sections)}\n"
    if output and output != Path("-"):
        save_report(text, output, force)
    else:
        show(text)
