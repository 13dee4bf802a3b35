"""A plan as text that means the same wherever it is saved: --print-plan, and the TUI's Save."""

from pathlib import Path
from typing import NamedTuple

from twinbench.build.for_plan import find_own_files
from twinbench.model.requests import PlanFile
from twinbench.plan.document import read_toml
from twinbench.service.plan_paths import has_files, make_paths_whole
from twinbench.service.proposing import check_alone, naming_options
from twinbench.text import one_line
from twinbench.verify.refusals import refuse


class Printed(NamedTuple):
    text: str
    folder: Path | None  # the only one in which it can be saved, since it names files there


def check_without_host(plan_file: PlanFile) -> None:
    """Raises what `run` would, before that asks a host."""
    with naming_options(plan_file):
        refuse(plan_file.plan.source, check_alone(plan_file))
        find_own_files(plan_file.plan, plan_file.folder)


def print_plan(plan_file: PlanFile) -> Printed:
    text, source = plan_file.text, plan_file.plan.source
    document = read_toml(text, source)
    make_paths_whole(document, plan_file.folder)
    if document != read_toml(text, source):  # or else its comments stay
        text = PlanFile.made(source, document).text
    folder = plan_file.folder if has_files(document) else None
    remarks = [*plan_file.warnings]
    if folder:
        remarks.append(f"Keep this plan in {folder}, which has its `files`.")
    return Printed("".join(f"# {one_line(remark)}\n" for remark in remarks) + text, folder)
