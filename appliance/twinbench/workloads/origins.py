"""Where a plan's workload comes from: the catalog, a folder, or the plan itself."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from twinbench.plan.schema import Mistake, OneOrMany, TomlTable, choose
from twinbench.plan.units import quoted
from twinbench.text import nearest
from twinbench.workloads import catalog
from twinbench.workloads.containers import find_archive
from twinbench.workloads.definition import Definition, Name, TrialTable
from twinbench.workloads.settings import Settings

_TRIAL_KEYS = tuple(key for key in TrialTable.model_fields if key != "container")
_DEFINITION_KEYS = tuple(
    key for key in Definition.model_fields if key not in ("name", "trial", "scales", "judge", "slo")
)
_INLINE_KEYS = ("files", *_TRIAL_KEYS, *_DEFINITION_KEYS)


class _Own(TomlTable):
    name: Name
    path: str = ""
    files: Annotated[tuple[str, ...], OneOrMany] = ()


@dataclass(frozen=True)
class Origin:
    definition: Definition
    root: Path
    files: tuple[str, ...]  # what travels to the guest, relative to `root`
    keys: tuple[str, ...]  # the entry's keys that define the workload; the first names its files
    archives: tuple[Path, ...] = ()  # of its containers


def find_origin(settings: Settings, folder: Path) -> Origin:
    """`folder` is the plan's, which its paths are relative to."""
    if "run" in settings.values and "path" in settings.values:
        hint = "Keep run for a command, or path for a folder with a workload.toml."
        raise settings.error("path", "a workload has run or path, not both", hint)
    if "run" in settings.values:
        origin = _inline(settings, folder)
    else:
        origin = (
            _from_path(settings, folder) if "path" in settings.values else _from_catalog(settings)
        )
    with settings.blaming("container" if "container" in settings.values else origin.keys[0]):
        return _find_archives(origin)


def _find_archives(origin: Origin) -> Origin:
    """They lie beside whatever names them, and do not travel as its files."""
    definition, archives = origin.definition, []
    for part, reference in definition.containers.items():
        if archive := find_archive(reference, origin.root):
            table = getattr(definition, part).changed(container=str(archive))
            definition = definition.changed(**{part: table})
            archives.append(archive.file)
    return replace(origin, definition=definition, archives=tuple(archives))


def _from_catalog(settings: Settings) -> Origin:
    folders = catalog.find_folders()
    try:
        folder = folders[choose(settings.entry.name, folders, "workload")]
    except Mistake as mistake:
        for key in settings.values:
            if meant := nearest(key, ("run", "path"), cutoff=0.65):
                hint = f"The nearest valid choice is '{meant}'."
                raise settings.error(key, "unknown key", hint) from None
        hint = f'{mistake.hint} For a command of your own, add run = "COMMAND".'
        raise settings.error("name", str(mistake), hint) from None
    return Origin(catalog.load_listed(folder), folder, (".",), ("name",))


def _from_path(settings: Settings, folder: Path) -> Origin:
    own = settings.validate(_Own, {"name": settings.entry.name} | settings.pick(["path"]))
    try:
        root = (folder / Path(own.path).expanduser()).resolve()
        (root / catalog.DEFINITION_FILE).stat()
    except (OSError, RuntimeError, ValueError):  # also an unknown ~user, a link loop or a NUL
        problem = f"there is no readable {catalog.DEFINITION_FILE} in {quoted(own.path)}"
        hint = f"Name the workload's folder, relative to {folder}."
        raise settings.error("path", problem, hint) from None
    definition = catalog.load(root, own.name).changed(name=own.name)
    return Origin(definition, root, (".",), ("path",))


def _inline(settings: Settings, folder: Path) -> Origin:
    own = settings.validate(_Own, {"name": settings.entry.name} | settings.pick(["files"]))
    parser = "pairs" if settings.pick(["metrics", "checks", "operations", "pilot"]) else "elapsed"
    trial = settings.validate(TrialTable, {"parser": parser} | settings.pick(_TRIAL_KEYS))
    definition = settings.validate(
        Definition, {"name": own.name, "trial": trial} | settings.pick(_DEFINITION_KEYS)
    )
    for name in definition.params:
        if name in _INLINE_KEYS:
            hint = "Give the parameter another name."
            raise settings.error(f"params.{name}", f"the name '{name}' is reserved", hint)
    return Origin(definition, folder, own.files, _INLINE_KEYS)
