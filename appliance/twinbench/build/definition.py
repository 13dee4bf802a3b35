"""Image definitions: the small files in images/, each of which may extend another."""

import tomllib
from collections.abc import Iterable
from pathlib import Path

from twinbench import paths
from twinbench.errors import InputError
from twinbench.host.appliance import BUILT_IN, is_appliance
from twinbench.model.image import ImageDefinition
from twinbench.text import suggest

FOLDER = paths.DATA / "images"


def list_definitions() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.toml"))


def find_definition(name: str) -> ImageDefinition:
    """A shipped definition by name, or anyone's by the path of its .toml file."""
    try:
        return ImageDefinition.model_validate(_merged(name))
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(
            f"The image definition {name} cannot be read: {error}",
            f"Compare it with {FOLDER / 'base.toml'}.",
        ) from error


def usable_definitions() -> list[ImageDefinition]:
    """All that are shipped. The appliance builds none, and has only the one that it carries."""
    names = list_definitions()
    if is_appliance():
        names = [path.name.rpartition("-")[0] for path in (BUILT_IN / "cache/images").iterdir()]
    return [find_definition(name) for name in names]


def smallest_definition(layers: set[str]) -> ImageDefinition:
    """The smallest shipped image that holds all of `layers`."""
    enough = [definition for definition in usable_definitions() if layers <= set(definition.layers)]
    if not enough:
        raise InputError(
            f"No image holds all of: {', '.join(sorted(layers))}.",
            f"A workload's `image` is one of: {', '.join(list_definitions())}.",
        )
    return min(enough, key=lambda definition: len(definition.packages))


def with_packages(definition: ImageDefinition, packages: Iterable[str]) -> ImageDefinition:
    """The image, under a layer with those of the packages that it lacks."""
    added = sorted(set(packages) - set(definition.packages))
    if not added:
        return definition
    return definition.changed(name=f"{definition.name}+", added=tuple(added))


def _merged(name: str) -> dict[str, object]:
    if not name.endswith(".toml") and name not in list_definitions():
        raise InputError(f"There is no image '{name}'.", suggest(name, list_definitions()))
    path = Path(name) if name.endswith(".toml") else FOLDER / f"{name}.toml"
    own = tomllib.loads(path.read_text())
    parents = own.pop("extends", [])
    parents = [parents] if isinstance(parents, str) else parents
    if not isinstance(parents, list) or not all(isinstance(each, str) for each in parents):
        raise ValueError("`extends` takes a name or a list of names")
    merged: dict[str, object] = {}
    for layer in [*map(_merged, parents), {**own, "name": path.stem, "layers": [path.stem]}]:
        for key, value in layer.items():
            inherited = merged.get(key)
            if isinstance(value, list) and isinstance(inherited, list):
                value = list(dict.fromkeys([*inherited, *value]))
            merged[key] = value
    return merged
