"""A finished guest image, and the build that makes one."""

import shutil
import tempfile
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from pydantic import ValidationError

from twinbench import paths
from twinbench.build import packer, rootfs
from twinbench.build.cache import build_once, digest_inputs
from twinbench.build.integrity import digest_folder, find_damage
from twinbench.build.steps import logged_steps
from twinbench.errors import BuildError
from twinbench.host.appliance import is_appliance
from twinbench.model.image import ImageDefinition, Manifest
from twinbench.process import run_program
from twinbench.progress import Progress

# Raise this when the build's own code changes what ends up in an image.
_RECIPE = "1"
SPACE_NEEDED = 4 << 30


@dataclass(frozen=True)
class Image:
    folder: Path
    manifest: Manifest

    @property
    def disk(self) -> Path:
        return self.folder / "disk.qcow2"

    @property
    def digest(self) -> str:
        return self.manifest.digests[self.disk.name]


def input_digest(definition: ImageDefinition) -> str:
    """The agent and the workloads' scripts are no part of it: they travel at run time."""
    return digest_inputs(
        _RECIPE,
        definition.model_dump_json(exclude={"description"}),
        packer.TEMPLATE,
        paths.DATA / "guest",
        *(paths.DATA / "bake" / name for name in definition.bake),
    )


def image_folder(name: str, inputs: str) -> Path:
    return paths.cache() / "images" / f"{name}-{inputs[:16]}"


def find_image(definition: ImageDefinition) -> Image | None:
    folder = image_folder(definition.name, input_digest(definition))
    return open_image(folder) if folder.is_dir() else None


def open_image(folder: Path) -> Image:
    try:
        manifest = Manifest.model_validate_json((folder / "manifest.json").read_bytes())
        for name in manifest.digests:
            (folder / name).stat()
    except (OSError, ValidationError) as error:
        raise _damaged(folder, str(error)) from error
    return Image(folder, manifest)


def verify_image(image: Image) -> None:
    """Reads all of it, which takes seconds."""
    if damage := find_damage(image.folder, image.manifest.digests):
        raise _damaged(image.folder, f"{damage}.")


def _damaged(folder: Path, how: str) -> BuildError:
    name = folder.name.rpartition("-")[0]
    return BuildError(
        f"The image in {folder} is damaged: {how}",
        f"Build it again with `twinbench build guest --image {name} --refresh`.",
    )


def build_image(definition: ImageDefinition, progress: Progress, refresh: bool = False) -> Image:
    """The cached image, built first if its inputs changed or `refresh` asks for new packages."""
    inputs = input_digest(definition)
    folder = image_folder(definition.name, inputs)
    build_once(
        folder,
        lambda work, output: _build(definition, inputs, work, output, progress),
        progress,
        refresh,
    )
    return open_image(folder)


def validate(definition: ImageDefinition) -> None:
    with tempfile.TemporaryDirectory(prefix="twinbench-") as name:
        rootfs.stage_inputs(definition, Path(name))
        packer.validate_template(packer.TEMPLATE, Path(name))


def _build(
    definition: ImageDefinition, inputs: str, work: Path, output: Path, progress: Progress
) -> None:
    if is_appliance():
        raise BuildError(
            f"The appliance builds no images, and does not carry '{definition.name}'.",
            "Bring a workload's programs among its files, in place of `packages`.",
        )
    started = time.monotonic()
    version = packer.packer_version()  # a missing Packer should not cost a whole first stage
    if (free := shutil.disk_usage(work).free) < SPACE_NEEDED:
        raise OSError(f"{free >> 20} MiB are free, and a build needs {SPACE_NEEDED >> 20}")

    log = work.parent / f"{definition.name}.log"
    with logged_steps(f"Image {definition.name}", 4, log, progress) as begin:
        rootfs.stage_inputs(definition, work)
        rootfs.install_debian(definition.packages, work, begin(1, "installing Debian"))
        rootfs.make_disk(definition, work, begin(2, "making the disk"))
        packer.prepare(packer.TEMPLATE, definition.checks, work)
        packer.provision(packer.TEMPLATE, work, begin(3, "Packer boots, checks and seals it"))
        begin(4, "writing the manifest")

    (work / "output" / "disk.qcow2").rename(output / "disk.qcow2")
    package_list = (work / "export" / "packages.tsv").read_text()
    for path in (work / "export").iterdir():
        if not path.name.startswith(("stock-", "packages.")):
            path.rename(output / path.name)
    manifest = Manifest(
        name=definition.name,
        inputs=inputs,
        built=datetime.now(UTC).isoformat(timespec="seconds"),
        seconds=round(time.monotonic() - started),
        packer=version,
        kernels={suite: _release(output / "kernels" / suite) for suite in definition.kernel_suites},
        digests=digest_folder(output),
        packages=dict(line.split("\t") for line in package_list.splitlines()),
    )
    (output / "manifest.json").write_text(manifest.model_dump_json(indent=1))


def _release(packages: Path) -> str:
    """Debian names each kernel package after the release inside it."""
    name = run_program(["dpkg-deb", "--field", min(packages.glob("*.deb")), "Package"])
    return name.strip().split("-", 2)[2]
