"""The bootable appliance: one disk with the controller, both hypervisors and a guest image."""

import json
import shutil
import tempfile
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from twinbench import __version__, paths
from twinbench.build import appliance_contents as contents
from twinbench.build import packer, rootfs
from twinbench.build.appliance_root import SOURCE, build_root, read_definition
from twinbench.build.cache import build_once, digest_file, digest_inputs
from twinbench.build.kernel import build_with_kernel
from twinbench.build.steps import logged_steps
from twinbench.errors import BuildError
from twinbench.model.image import ImageDefinition
from twinbench.process import run_program
from twinbench.progress import Progress

TEMPLATE = paths.DATA / "packer" / "appliance.pkr.hcl"
STICK_BYTES = 15_000_000_000 >> 20 << 20  # what every stick sold as 16 GB holds
_SPACE_NEEDED = 20 << 30
_SHARED_SCRIPTS = ("wait-for-cloud-init.sh", "check-tools.sh")


@dataclass(frozen=True)
class Appliance:
    folder: Path

    @property
    def raw(self) -> Path:
        return self.folder / "twinbench.img"

    @property
    def qcow2(self) -> Path:
        return self.folder / "twinbench.qcow2"

    @property
    def manifest(self) -> Path:
        return self.folder / "manifest.json"


def build_appliance(guest: ImageDefinition, progress: Progress, refresh: bool = False) -> Appliance:
    """The cached one, built first if anything that it holds has changed."""
    host, packer_version = read_definition(), packer.packer_version()
    image, kernel = build_with_kernel(guest, progress, refresh)
    root = build_root(host, progress, refresh)
    libraries = contents.find_libraries(host.debian_libraries)

    def build(controller: Path, work: Path, output: Path) -> None:
        if (free := shutil.disk_usage(work).free) < _SPACE_NEEDED:
            raise OSError(f"{free >> 30} GiB are free, and it needs {_SPACE_NEEDED >> 30}")
        with logged_steps("The appliance", 3, work.parent / "disk.log", progress) as begin:
            on_line = begin(1, "making the disk")
            _stage_scripts(work)
            shutil.copytree(controller, work / "python")
            contents.copy_guest(image, kernel, work / "opt")
            rootfs.reset_modes(work)
            run_program(["fakeroot", "sh", "build/assemble.sh", root], cwd=work, on_line=on_line)
            if (size := (work / "disk.raw").stat().st_size) > STICK_BYTES:
                problem = f"The appliance would take {size / 1e9:.1f} GB, too much for its stick."
                raise BuildError(problem, "Give it a smaller guest image.")
            packer.prepare(TEMPLATE, host.checks, work)
            packer.provision(TEMPLATE, work, begin(2, "Packer boots and checks it"))
            begin(3, "writing the qcow2 file, the checksums and the manifest")
            (work / "disk.raw").unlink()
            packages = (work / "packages.tsv").read_text().splitlines()
            manifest: dict[str, object] = {
                "twinbench": __version__,
                "built": datetime.now(UTC).isoformat(timespec="seconds"),
                "packer": packer_version,
                "packages": dict(line.split("\t") for line in packages),
                "libraries": {library.name: library.version for library in libraries},
                "guest": image.manifest.model_dump(),
            }
            _deliver(work / "output" / "disk.raw", Appliance(output), manifest)

    with tempfile.TemporaryDirectory(prefix="twinbench-") as name:
        controller = Path(name)  # it holds the template and the scripts too
        contents.copy_controller(libraries, controller)
        inputs = digest_inputs(controller, image.digest, str(root.stat().st_mtime_ns))
        folder = paths.cache() / "appliances" / f"{guest.name}-{inputs[:16]}"
        build_once(folder, lambda work, output: build(controller, work, output), progress)
    return Appliance(folder)


def validate_appliance() -> None:
    with tempfile.TemporaryDirectory(prefix="twinbench-") as name:
        _stage_scripts(Path(name))
        packer.validate_template(TEMPLATE, Path(name))


def _stage_scripts(work: Path) -> None:
    shutil.copytree(SOURCE, work / "build")
    for name in _SHARED_SCRIPTS:
        shutil.copy(paths.DATA / "guest" / "packer" / name, work / "build" / "packer")


def _deliver(disk: Path, appliance: Appliance, manifest: dict[str, object]) -> None:
    disk.rename(appliance.raw)
    run_program(["qemu-img", "convert", "-f", "raw", "-O", "qcow2", appliance.raw, appliance.qcow2])
    # A virtual disk has no stick around it for the data partition to grow into.
    run_program(["qemu-img", "resize", "-q", appliance.qcow2, str(STICK_BYTES)])
    digests = {file.name: digest_file(file) for file in (appliance.raw, appliance.qcow2)}
    appliance.manifest.write_text(json.dumps(manifest | {"digests": digests}, indent=1))
    digests[appliance.manifest.name] = digest_file(appliance.manifest)
    sums = "".join(f"{digest}  {name}\n" for name, digest in digests.items())
    (appliance.folder / "SHA256SUMS").write_text(sums)
