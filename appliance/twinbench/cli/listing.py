"""The commands that list things: plans, workloads, kernels and runs."""

import json
import shlex
from functools import partial
from pathlib import Path

import click

from twinbench.cli.completion import complete_workload
from twinbench.cli.options import tag_option
from twinbench.cli.output import build_progress, json_option, show, show_json
from twinbench.errors import InputError
from twinbench.text import columns


@click.command()
@json_option
def plans(as_json: bool) -> None:
    """List the shipped plans and your saved ones."""
    from twinbench.plan.hidden import hide_shared
    from twinbench.service.plans import named_plans, open_plan

    found = []
    for name, path in named_plans().items():
        try:
            plan = hide_shared(open_plan(str(path)).plan)
            title, description = plan.title, plan.description
        except InputError as error:
            title, description = f"cannot be read: {error.message}", ""
        found.append({"name": name, "title": title, "description": description, "file": str(path)})
    if as_json:
        show_json(plans=found)
    else:
        show(columns([["plan", "title"], *([each["name"], each["title"]] for each in found)]))


@click.group(invoke_without_command=True)
@click.option("--markdown", is_flag=True, help="Print the reference page of the shipped ones.")
@json_option
@click.pass_context
def workloads(context: click.Context, markdown: bool, as_json: bool) -> None:
    """List the workloads that a plan can name, show one, or start your own."""
    from twinbench.workloads.catalog import list_workloads
    from twinbench.workloads.description import as_markdown

    if markdown and (as_json or context.invoked_subcommand):
        raise click.UsageError("--markdown prints the whole page, so give it alone.")
    if context.invoked_subcommand:
        context.default_map = {context.invoked_subcommand: {"as_json": as_json}}
        return
    if markdown:
        show(as_markdown(list_workloads(shipped_only=True)))
        return
    found = list_workloads()
    if as_json:
        listed = {"name", "title", "description", "area", "image", "params", "metrics"}
        show_json(workloads=[each.model_dump(mode="json", include=listed) for each in found])
    else:
        rows = [[each.name, each.title, ", ".join(each.params)] for each in found]
        show(columns([["workload", "measures", "parameters"], *rows]))


@workloads.command("show")
@click.argument("name", shell_complete=complete_workload)
@json_option
def show_workload(name: str, as_json: bool) -> None:
    """Show a workload's parameters, metrics, checks and scales. NAME may be a folder."""
    from twinbench.workloads.catalog import find_workload
    from twinbench.workloads.counters import with_counters
    from twinbench.workloads.definition import SCALES
    from twinbench.workloads.description import as_text

    definition, folder = find_workload(name)
    if as_json:
        scales = {scale: definition.sizing(scale).model_dump() for scale in SCALES}
        fields = with_counters(definition).model_dump(mode="json")
        show_json(**fields | {"scales": scales, "folder": folder})
    else:
        show(f"{as_text(definition)}\n\nIts files are in {folder}")


@workloads.command("new")
@click.argument("name")
@click.option(
    "--folder",
    "parent",
    metavar="DIR",
    type=click.Path(path_type=Path),
    help="Write DIR/NAME. Default: workloads/ in TWINBENCH_HOME, where plans find it by name.",
)
@json_option
def new_workload(name: str, parent: Path | None, as_json: bool) -> None:
    """Start a workload of your own from a commented example that runs as it is."""
    from twinbench.workloads.scaffold import create_workload, is_listed, own_workloads

    folder = create_workload(name, (parent or own_workloads()).absolute())
    files = sorted(file.name for file in folder.iterdir())
    if as_json:
        show_json(name=name, folder=folder, files=files)
        return
    show(f"Wrote {' and '.join(files)} in {folder}\n")
    if is_listed(folder):
        show(f"Try it: twinbench compare pti=off pti=on -w {shlex.quote(name)} --rounds 1")
        return
    show(
        "Save this as try.toml, then: twinbench run try.toml --rounds 1\n\n"
        '    arms.off.cmdline = "pti=off"\n'
        '    arms.on.cmdline = "pti=on"\n'
        f"    workloads = [{{ path = {json.dumps(str(folder), ensure_ascii=False)} }}]"
    )


@click.command()
@click.option("--mirror", is_flag=True, help="List those that can be fetched from Debian instead.")
@json_option
def kernels(mirror: bool, as_json: bool) -> None:
    """List the kernels that the guest image carries. Builds the image if there is none."""
    if mirror:
        _list_mirror(as_json)
        return
    from twinbench.build.definition import smallest_definition
    from twinbench.build.image import build_image
    from twinbench.build.kernel_sources import image_kernels
    from twinbench.service.building import build_between_runs

    with build_progress() as progress:
        build = partial(build_image, smallest_definition({"base"}))
        found = image_kernels(build_between_runs(build, progress))
    if as_json:
        show_json(
            kernels=[
                {"series": names[0], "release": names[1], "suite": suite, "names": names}
                for suite, names in found.items()
            ]
        )
        return
    rows = [[*names[:2], suite, ", ".join(names[2:])] for suite, names in found.items()]
    show(columns([["kernel", "release", "from Debian", "also called"], *rows]))
    show("\nAn arm's `kernel` takes one of these, a .deb, a folder of them, or a build tree.")
    show("It also takes any version that `twinbench kernels --mirror` lists.")


def _list_mirror(as_json: bool) -> None:
    from twinbench.build.mirror import list_mirror_kernels

    found = [kernel.names for kernel in list_mirror_kernels()]
    if as_json:
        show_json(kernels=[{"series": x[0], "release": x[2], "names": x} for x in found])
    else:
        show(columns([["series", "version", "release"], *(names[:3] for names in found)]))


@click.command()
@tag_option("Only those with this tag.")
@json_option
def runs(tags: tuple[str, ...], as_json: bool) -> None:
    """List the runs on this machine, newest first."""
    from datetime import datetime

    from twinbench.store.catalog import list_runs

    found = [run for run in list_runs() if set(tags) <= set(run.tags)]
    if as_json:
        show_json(runs=list(map(vars, found)))
    elif not found and tags:
        show(f"No run has the tag {' and '.join(tags)}.")
    elif not found:
        show("There are no runs yet. Start one: twinbench run pti")
    else:
        rows = [
            [
                each.run,
                f"{datetime.fromisoformat(each.created).astimezone():%Y-%m-%d %H:%M}",
                "waiting" if each.waiting else each.state or "unreadable",
                str(each.rounds),
                each.problem
                or each.headline
                + " (emulated)" * bool(each.emulated)
                + " (imported)" * each.imported
                + "".join(f" #{tag}" for tag in each.tags),
            ]
            for each in found
        ]
        show(columns([["run", "started", "state", "rounds", "title"], *rows], right=(3,)))
