"""The appliance's Debian system, cached by itself so that a new controller need not fetch it."""

import shutil
import tomllib
from pathlib import Path

from twinbench import paths
from twinbench.build import rootfs
from twinbench.build.cache import build_once, digest_inputs
from twinbench.build.steps import logged_steps
from twinbench.plan.model import Frozen
from twinbench.progress import Progress

DEFINITION = paths.DATA / "images" / "appliance" / "host.toml"
SOURCE = paths.DATA / "appliance"


class HostDefinition(Frozen):
    components: tuple[str, ...]
    packages: tuple[str, ...]
    debian_libraries: tuple[str, ...]
    checks: tuple[str, ...]


def read_definition() -> HostDefinition:
    return HostDefinition.model_validate(tomllib.loads(DEFINITION.read_text()))


def build_root(host: HostDefinition, progress: Progress, refresh: bool) -> Path:
    """Returns its tar file."""
    inputs = digest_inputs(*host.components, *host.packages, SOURCE / "rootfs")
    folder = paths.cache() / "appliances" / f"root-{inputs[:16]}"

    def build(work: Path, output: Path) -> None:
        shutil.copytree(SOURCE / "rootfs", work / "build" / "rootfs")
        rootfs.reset_modes(work / "build")
        with logged_steps("The appliance's system", 1, work.parent / "root.log", progress) as begin:
            on_line = begin(1, "installing Debian")
            rootfs.install_debian(host.packages, work, on_line, host.components)
        (work / "rootfs.tar").rename(output / "rootfs.tar")

    build_once(folder, build, progress, refresh)
    return folder / "rootfs.tar"
