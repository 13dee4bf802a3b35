"""What the appliance holds beyond Debian: the controller, and a guest image ready to boot."""

import re
import shutil
from collections.abc import Iterable, Iterator
from importlib import metadata, util
from pathlib import Path

from twinbench import paths
from twinbench.build.boot_files import kernel_volume
from twinbench.build.image import Image, image_volume
from twinbench.build.kernel import Kernel
from twinbench.host.appliance import BUILT_IN

_REQUIREMENT = re.compile(r"([\w.-]+)\s*(?:\[(.*?)\])?")
_NO_CACHES = shutil.ignore_patterns("__pycache__")


def find_libraries(in_debian: Iterable[str]) -> list[metadata.Distribution]:
    """All else that twinbench needs is pure Python, so this environment's copies will do."""
    seen, found = set(in_debian), []
    waiting = list(_requirements(metadata.distribution("twinbench"), ()))
    while waiting:
        name, extras = waiting.pop()
        if name not in seen:
            seen.add(name)
            try:
                found.append(metadata.distribution(name))
            except metadata.PackageNotFoundError:
                continue  # only another system or an older Python needs it
            waiting += _requirements(found[-1], extras)
    return sorted(found, key=lambda library: library.name)


def _requirements(
    library: metadata.Distribution, extras: Iterable[str]
) -> Iterator[tuple[str, list[str]]]:
    for line in library.requires or ():
        needs_extra = re.search(r"extra == ['\"](.+?)['\"]", line)
        if (found := _REQUIREMENT.match(line)) and (not needs_extra or needs_extra[1] in extras):
            yield re.sub("[_.]", "-", found[1].lower()), (found[2] or "").split(",")


def copy_controller(libraries: Iterable[metadata.Distribution], folder: Path) -> None:
    tui = util.find_spec("twinbench_tui")
    assert tui and tui.origin
    for package in (paths.DATA.parent, Path(tui.origin).parent):
        shutil.copytree(package, folder / package.name, ignore=_NO_CACHES)
    for library in libraries:
        for file in library.files or ():
            if ".." not in file.parts and file.suffix != ".pyc" and file.name != "direct_url.json":
                (folder / file).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(str(file.locate()), folder / file)


def copy_guest(image: Image, kernel: Kernel, folder: Path) -> None:
    """With the links that a boot copies into the cache and the pool, in place of an upload."""
    (folder / "pool").mkdir(parents=True)
    for source in (image.folder, kernel.folder):
        place = source.relative_to(paths.cache())
        shutil.copytree(source, folder / "guest" / place)
        (folder / "cache" / place).parent.mkdir(parents=True)
        (folder / "cache" / place).symlink_to(BUILT_IN / "guest" / place)
    volumes = {image_volume(image.digest, image.disk.name): image.disk}
    volumes |= {kernel_volume(kernel.folder, file.name): file for file in kernel.folder.iterdir()}
    for name, file in volumes.items():
        (folder / "pool" / name).symlink_to(BUILT_IN / "guest" / file.relative_to(paths.cache()))
        (folder / "pool" / f"{name}.whole").touch()
