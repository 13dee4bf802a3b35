"""The small initramfs of a measurement boot: busybox, one script and the drivers for its disks."""

import shutil
from pathlib import Path

from twinbench import paths
from twinbench.process import ProgramError, run_program

INIT = paths.DATA / "boot" / "init"
DRIVERS = (
    "virtio_pci",
    "virtio_blk",
    "virtio_console",
    "virtio_net",
    "xen-blkfront",
    "xen-netfront",
    "ext4",
)
EMULATED_DRIVERS = ("ata_piix", "sd_mod", "e1000")  # loaded only in a guest with such devices
_UNPACKERS = {".xz": ["xz", "-d"], ".zst": ["zstd", "-dq", "--rm"], ".gz": ["gzip", "-d"]}


def make_initramfs(root: Path, release: str, busybox: Path, work: Path, output: Path) -> None:
    """`root` holds lib/modules/RELEASE, which depmod has been through."""
    tree = work / "initramfs"
    for folder in ("bin", "dev", "emulated", "modules", "proc", "root"):
        (tree / folder).mkdir(parents=True)
    for source, name in ((busybox, "bin/busybox"), (INIT, "init")):
        shutil.copyfile(source, tree / name)
        (tree / name).chmod(0o755)
    usual = _modules_in_order(root, release, DRIVERS)
    for number, module in enumerate(_modules_in_order(root, release, DRIVERS + EMULATED_DRIVERS)):
        place = tree / ("modules" if module in usual else "emulated")
        copy = Path(shutil.copy(module, place / f"{number:02}-{module.name}"))
        if copy.suffix in _UNPACKERS:  # here, since it is many times slower under emulation
            run_program([*_UNPACKERS[copy.suffix], copy])
    script = 'find . | cpio --quiet -o -H newc -R 0:0 -O "$0"'
    run_program(["sh", "-c", script, output], cwd=tree)


def _modules_in_order(root: Path, release: str, drivers: tuple[str, ...]) -> list[Path]:
    modules = []
    for driver in drivers:
        command = ["modprobe", "-C", "/dev/null", "-d", str(root), "-S", release, "--show-depends"]
        try:
            lines = run_program([*command, driver]).splitlines()
        except ProgramError as error:
            if "not found" not in error.output:
                raise
            continue  # if the guest needs it after all, its console says so
        modules += [Path(line[7:].strip()) for line in lines if line.startswith("insmod ")]
    return list(dict.fromkeys(modules))
