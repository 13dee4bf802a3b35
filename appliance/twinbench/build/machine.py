"""A small system for other hypervisors, built once. Each export adds the operator's keys."""

import json
import shutil
import tempfile
import tomllib
from pathlib import Path

from twinbench import paths
from twinbench.build import packer, rootfs
from twinbench.build.cache import build_once, digest_inputs
from twinbench.build.steps import logged_steps
from twinbench.errors import BuildError
from twinbench.process import run_program
from twinbench.progress import Progress

DEFINITION = paths.DATA / "images" / "machine" / "system.toml"
ROOT_START_MIB = 64
_SIZE_MIB = 10 << 10
_SOURCE, _GUEST = paths.DATA / "machine", paths.DATA / "guest"
_SEED = "/var/lib/cloud/seed/nocloud"
_FIRST_BOOT = """
printf '%s\\n' 'twinbench machine: ssh://root@\\4' > /etc/issue
ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key.pub >> /etc/issue
agetty --reload
touch /etc/cloud/cloud-init.disabled
"""


def build_machine(progress: Progress, refresh: bool = False) -> Path:
    """Returns its sealed disk, which lets nobody in."""
    inputs = digest_inputs(DEFINITION, packer.TEMPLATE, _SOURCE, _GUEST)
    folder = paths.cache() / "machines" / f"machine-{inputs[:16]}"

    def build(work: Path, output: Path) -> None:
        packer.packer_version()  # a missing Packer should not cost a whole first stage
        definition = tomllib.loads(DEFINITION.read_text())
        with logged_steps("The machine", 3, work.parent / "machine.log", progress) as begin:
            _stage_scripts(work)
            rootfs.install_debian(definition["packages"], work, begin(1, "installing Debian"))
            script = ["sh", "build/rootfs/make-disk.sh", str(ROOT_START_MIB), str(_SIZE_MIB)]
            run_program(["fakeroot", *script], cwd=work, on_line=begin(2, "making the disk"))
            packer.prepare(packer.TEMPLATE, definition["checks"], work)
            packer.provision(packer.TEMPLATE, work, begin(3, "Packer boots, checks and seals it"))
        (work / "output" / "disk.qcow2").rename(output / "disk.qcow2")

    build_once(folder, build, progress, refresh)
    return folder / "disk.qcow2"


def validate_machine() -> None:
    with tempfile.TemporaryDirectory(prefix="twinbench-") as name:
        _stage_scripts(Path(name))
        packer.validate_template(packer.TEMPLATE, Path(name))


def copy_with_keys(sealed: Path, keys: list[str], work: Path) -> Path:
    """A raw disk with a NoCloud seed inside. cloud-init runs once, and is then no noise."""
    config = {
        "users": [{"name": "root", "ssh_authorized_keys": keys}],
        "disable_root": False,
        "locale": False,
        "runcmd": [_FIRST_BOOT],
    }
    (work / "user-data").write_text(f"#cloud-config\n{json.dumps(config)}\n")
    (work / "meta-data").write_text(json.dumps({"instance-id": "twinbench-machine"}))
    steps = [f"mkdir {folder}" for folder in (Path(_SEED).parents[1], Path(_SEED).parent, _SEED)]
    steps += [f"cd {_SEED}", "write user-data user-data", "write meta-data meta-data"]
    (work / "steps").write_text("\n".join([*steps, "cat user-data\n"]))
    run_program(["qemu-img", "convert", "-O", "raw", sealed, "disk.raw"], cwd=work)
    partition = f"disk.raw?offset={ROOT_START_MIB << 20}"
    said = run_program(["debugfs", "-w", "-f", "steps", partition], cwd=work)
    if "#cloud-config" not in said:  # its status is 0 whatever happens
        raise BuildError(f"The keys could not be put on the disk:\n{said}", "Upgrade e2fsprogs.")
    return work / "disk.raw"


def _stage_scripts(work: Path) -> None:
    staged = work / "build"
    shutil.copytree(_GUEST, staged / "guest")
    shutil.copytree(_GUEST / "packer", staged / "packer")
    shutil.copytree(_SOURCE, staged, dirs_exist_ok=True)
    rootfs.reset_modes(staged)
