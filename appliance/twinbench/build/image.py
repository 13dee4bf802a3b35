"""A finished guest image, and the build that makes one."""

import shutil
import tempfile
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from twinbench import paths
from twinbench.build import layer, packer, rootfs
from twinbench.build.cache import build_once, digest_file, digest_inputs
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

    @property
    def beneath(self) -> list[Path]:
        """The disk that a layer lies over. Its name is also that of libvirt's copy."""
        return [self.folder / name for name in self.manifest.digests if name.startswith("image-")]


def image_volume(digest: str, name: str) -> str:
    return f"image-{digest[:16]}-{name}"


def input_digest(definition: ImageDefinition) -> str:
    """The agent and the workloads' scripts are no part of it: they travel at run time."""
    return digest_inputs(
        _RECIPE,
        definition.model_dump_json(exclude={"description", "added"}),
        packer.TEMPLATE,
        paths.DATA / "guest",
        *(paths.DATA / "bake" / name for name in definition.bake),
    )


def image_folder(name: str, inputs: str) -> Path:
    return paths.cache() / "images" / f"{name}-{inputs[:16]}"


def find_image(definition: ImageDefinition) -> Image | None:
    if not definition.added:
        inputs = input_digest(definition)
    elif base := find_image(definition.base):
        inputs = _layer_digest(definition, base)
    else:
        return None
    folder = image_folder(definition.name, inputs)
    return open_image(folder) if folder.is_dir() else None


def _layer_digest(definition: ImageDefinition, base: Image) -> str:
    return digest_inputs(_RECIPE, base.digest, layer.SCRIPT, *definition.added)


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
    name = folder.name.rpartition("-")[0].removesuffix("+")
    return BuildError(
        f"The image in {folder} is damaged: {how}",
        f"Build it again with `twinbench build guest --image {name} --refresh`.",
    )


def build_image(definition: ImageDefinition, progress: Progress, refresh: bool = False) -> Image:
    """The cached image, built first if its inputs changed or `refresh` asks for new packages."""
    if definition.added:
        base = build_image(definition.base, progress, refresh)
        inputs = _layer_digest(definition, base)
        build = partial(_build_layer, base, definition, inputs, progress)
    else:
        inputs = input_digest(definition)
        build = partial(_build, definition, inputs, progress)
    folder = image_folder(definition.name, inputs)
    build_once(folder, build, progress, refresh)
    return open_image(folder)


def validate(definition: ImageDefinition) -> None:
    with tempfile.TemporaryDirectory(prefix="twinbench-") as name:
        rootfs.stage_inputs(definition, Path(name))
        packer.validate_template(packer.TEMPLATE, Path(name))


def _build(
    definition: ImageDefinition, inputs: str, progress: Progress, work: Path, output: Path
) -> None:
    _refuse_on_appliance(f"'{definition.name}'")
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
        packages=_read_packages(package_list),
    )
    (output / "manifest.json").write_text(manifest.model_dump_json(indent=1))


def _build_layer(
    base: Image,
    definition: ImageDefinition,
    inputs: str,
    progress: Progress,
    work: Path,
    output: Path,
) -> None:
    """All in its folder but its own disk is a link to the base's."""
    _refuse_on_appliance(", ".join(definition.added))
    started, disk = time.monotonic(), output / base.disk.name
    beneath = output / image_volume(base.digest, disk.name)
    log = work.parent / f"{definition.name}.log"
    with logged_steps(f"Layer over image {base.manifest.name}", 2, log, progress) as begin:
        beneath.symlink_to(base.disk)
        package_list = layer.make_layer(beneath, definition.added, disk, work, begin)
    beneath.unlink()
    for name in {Path(name).parts[0] for name in base.manifest.digests}:
        link = beneath if name == disk.name else output / name
        link.symlink_to(Path("..", base.folder.name, name))
    manifest = base.manifest.changed(
        name=definition.name,
        inputs=inputs,
        built=datetime.now(UTC).isoformat(timespec="seconds"),
        seconds=round(time.monotonic() - started),
        digests=base.manifest.digests | {beneath.name: base.digest, disk.name: digest_file(disk)},
        packages=_read_packages(package_list),
        base=base.folder.name,
    )
    (output / "manifest.json").write_text(manifest.model_dump_json(indent=1))


def _refuse_on_appliance(lacking: str) -> None:
    if is_appliance():
        raise BuildError(
            f"The appliance builds no images, and does not carry {lacking}.",
            "Bring a workload's programs among its files or in a container's archive.",
        )


def _read_packages(listing: str) -> dict[str, str]:
    return dict(line.split("\t") for line in listing.splitlines())


def _release(packages: Path) -> str:
    """Debian names each kernel package after the release inside it."""
    name = run_program(["dpkg-deb", "--field", min(packages.glob("*.deb")), "Package"])
    return name.strip().split("-", 2)[2]
