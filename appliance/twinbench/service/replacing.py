"""A plan's arms with other workloads: `twinbench run PLAN -w ...`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from twinbench.errors import OptionError
from twinbench.model.requests import PlanFile
from twinbench.plan.document import read_toml
from twinbench.plan.model import WorkloadEntry
from twinbench.service.chosen import Chosen, Entry, find_entries, list_origins
from twinbench.service.plan_paths import has_files, make_paths_whole
from twinbench.service.unread import without_unread
from twinbench.text import list_words
from twinbench.workloads.definition import SCALES

_OF_THE_WORKLOADS = ("title", "description", "study")  # and would be untrue of others


def with_workloads(base: PlanFile, chosen: Chosen) -> PlanFile:
    """A workload that the plan has keeps the plan's settings."""
    if chosen == Chosen():
        return base
    source, folder = base.plan.source, base.folder
    document = read_toml(base.text, source)
    wanted = {name.lower() for name in chosen.workloads}
    own = [entry for entry in base.plan.workloads if entry.name.lower() in wanted]
    kept = list(_at_every_scale(own))
    wanted -= {entry.name.lower() for entry in own}
    others = tuple(name for name in chosen.workloads if name.lower() in wanted)
    new = list(find_entries(chosen._replace(workloads=others)))
    added = {"workloads": [entry for _, entry in new]}
    document["workloads"] = kept
    if folder != Path.cwd() and has_files(added):
        if has_files(document):
            problem = f"it names files in this folder, and the plan has some in {folder}"
            raise OptionError("-c", problem, "Run it from the plan's folder.")
        make_paths_whole(document, folder)
        folder = Path.cwd()
    elif folder != Path.cwd():
        make_paths_whole(added, Path.cwd())
    entries = [*kept, *added["workloads"]]
    names = list_words(entry["name"] for entry in entries)
    document = {
        "title": f"{names} in the arms of {Path(source).name.removesuffix('.toml')}",
        **{key: value for key, value in document.items() if key not in _OF_THE_WORKLOADS},
        "workloads": entries,
    }
    origins = list_origins([*(f"{source}: {x.key}" for x in own), *(option for option, _ in new)])
    made = without_unread(base, PlanFile.made(source, document, folder))
    # Written anew, a version such as 1.10 would pass for 1.1 and no longer be refused.
    workloads = tuple(
        read.changed(settings={key: written[key] for key in read.settings})
        for read, written in zip(made.plan.workloads, entries, strict=True)
    )
    return replace(made, plan=made.plan.changed(workloads=workloads), origins=origins)


def _at_every_scale(own: list[WorkloadEntry]) -> Iterator[Entry]:
    """What was asked for by name must run, also at a scale at which the plan leaves it out."""
    lacking = {entry.name: list(SCALES) for entry in own}
    for entry in own:
        lacking[entry.name] = [x for x in lacking[entry.name] if x not in _list_scales(entry)]
    for entry in own:
        more = lacking.pop(entry.name, None)
        scales = {"scales": [*_list_scales(entry), *more]} if more else {}
        yield {"name": entry.name, **entry.settings, **scales}


def _list_scales(entry: WorkloadEntry) -> list[str]:
    written = entry.settings.get("scales", list(SCALES))
    return [str(x).strip().lower() for x in (written if isinstance(written, list) else [written])]
