"""The commands that list things: plans, workloads, kernels and runs."""

import dataclasses

import click

from twinbench.cli.output import build_progress, json_option, show, show_json
from twinbench.errors import InputError
from twinbench.text import columns


@click.command()
@json_option
def plans(as_json: bool) -> None:
    """List the shipped plans and your saved ones."""
    from twinbench.runner.plan_files import named_plans, open_plan

    found = []
    for name, path in named_plans().items():
        try:
            plan = open_plan(str(path)).plan
            title, description = plan.title, plan.description
        except InputError as error:
            title, description = f"cannot be read: {error.message}", ""
        found.append({"name": name, "title": title, "description": description, "file": str(path)})
    if as_json:
        show_json(plans=found)
    else:
        show(columns([["plan", "title"], *([each["name"], each["title"]] for each in found)]))


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def workloads(context: click.Context, as_json: bool) -> None:
    """List the workloads that a plan can name."""
    from twinbench.workloads.catalog import list_workloads

    if context.invoked_subcommand:
        return
    found = list_workloads()
    if as_json:
        listed = {"name", "title", "description", "area", "image", "params", "metrics"}
        show_json(workloads=[each.model_dump(mode="json", include=listed) for each in found])
    else:
        rows = [[each.name, each.title, ", ".join(each.params)] for each in found]
        show(columns([["workload", "measures", "parameters"], *rows]))


@click.command()
@json_option
def kernels(as_json: bool) -> None:
    """List the kernels that the guest image carries. Builds the image if there is none."""
    from twinbench.build.definition import find_definition
    from twinbench.build.image import build_image
    from twinbench.build.kernel_sources import image_kernels

    with build_progress() as progress:
        found = image_kernels(build_image(find_definition("base"), progress))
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


@click.command()
@json_option
def runs(as_json: bool) -> None:
    """List the runs on this machine, newest first."""
    from datetime import datetime

    from twinbench.store.catalog import list_runs

    found = list_runs()
    if as_json:
        show_json(runs=[dataclasses.asdict(each) for each in found])
    elif not found:
        show("There are no runs yet. Start one: twinbench run pti")
    else:
        rows = [
            [
                each.run,
                f"{datetime.fromisoformat(each.created).astimezone():%Y-%m-%d %H:%M}",
                each.state or "unreadable",
                str(each.rounds),
                each.problem or each.title + (" (emulated)" if each.emulated else ""),
            ]
            for each in found
        ]
        show(columns([["run", "started", "state", "rounds", "title"], *rows], right=(3,)))


COMMANDS: tuple[click.Command, ...] = (plans, workloads, kernels, runs)
