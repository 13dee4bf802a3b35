"""twinbench copy."""

import os
from pathlib import Path

import click

from twinbench.cli.completion import complete_run
from twinbench.cli.output import json_option, note, show_json
from twinbench.errors import InputError
from twinbench.text import plural


@click.command()
@click.argument("name", metavar="RUN", shell_complete=complete_run)
@click.argument("file", type=click.Path())
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
@json_option
def copy(name: str, file: str, force: bool, as_json: bool) -> None:
    """Copy a run, live or not, into one checked file that only you can read.

    If FILE is a folder, the copy goes there under the run's own name.
    `twinbench report FILE` opens it on any machine.
    """
    from twinbench.host.affinity import off_the_guests_cpus
    from twinbench.store.catalog import find_run
    from twinbench.store.copying import copy_run
    from twinbench.store.profiles import find_profiling_runs
    from twinbench.store.reader import Run

    source = find_run(name)
    target = Path(file, source.name) if file.endswith("/") or Path(file).is_dir() else Path(file)
    if os.path.lexists(target) and not force:
        raise InputError(f"{target} exists.", "Choose another name, or replace it with --force.")
    with Run(source) as run:
        spec = run.spec
    with (
        InputError.explaining(f"Cannot write {target}", "Choose another."),
        off_the_guests_cpus(spec.host),
    ):
        rounds = copy_run(source, target)
    if as_json:
        show_json(run=spec.id, file=target.absolute(), rounds=rounds)
    else:
        note(f"Copied run {spec.id}, with {plural(rounds, 'complete round')}, to {target}")
    if profiles := [each.stem for each in find_profiling_runs(spec.id, source)]:
        note(
            f"For its reports to say why, copy its profiles into that folder: {' '.join(profiles)}"
        )
