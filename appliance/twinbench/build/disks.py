"""Small file systems that carry files into a guest."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from twinbench import paths
from twinbench.build.image import Image
from twinbench.process import run_program

_BLOCK = 4096


def make_file_system(
    folder: Path, disk: Path, label: str, prefix: Sequence[str | Path] = ()
) -> None:
    """A copy of `folder` for mounting read-only, with no feature that an older kernel lacks."""
    sizes = {(each := path.lstat()).st_ino: each.st_size for path in folder.rglob("*")}.values()
    blocks = sum(size // _BLOCK + 2 for size in sizes) * 21 // 20 + 1024
    options = ["-q", "-F", "-t", "ext2", "-O", "extent,^resize_inode", "-m", "0", "-b", str(_BLOCK)]
    inodes = str(len(sizes) + 256)
    run_program(
        [*prefix, "mke2fs", *options, "-N", inodes, "-L", label, "-d", folder, disk, str(blocks)]
    )


def make_payload(image: Image, files: Mapping[str, bytes], work: Path) -> Path:
    """A disk with the agent and the workloads' files, so that editing those rebuilds nothing."""
    root = work / "payload"
    shutil.copytree(paths.AGENT, root / "agent", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copytree(paths.DATA / "boot", root / "boot")
    (root / "bin").mkdir()
    shutil.copy(image.folder / "tb-micro", root / "bin")  # for operators' own images
    shutil.copy(image.folder / "busybox", root / "bin")  # for containers
    workloads = root / "workloads"
    for name, content in files.items():
        path = workloads / name
        if not path.resolve().is_relative_to(workloads.resolve()):
            continue  # only a doctored run's file could name one
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    for path in [root, *root.rglob("*")]:
        path.chmod(0o755)
    make_file_system(root, work / "payload.img", "twinbench-files")
    return work / "payload.img"
