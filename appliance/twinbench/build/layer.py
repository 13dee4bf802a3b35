"""More packages for an image, as a thin disk over its own. Nothing boots to make one.

apt runs at native speed in a copy of the image's files, and what it changed is written into the
file system. So a guest has the packages on its root disk, as if the image had been built with them.
"""

import re
import shutil
import tarfile
from collections.abc import Iterator
from pathlib import Path

from twinbench import paths
from twinbench.build import rootfs
from twinbench.build.debugfs import edit_file_system, quote
from twinbench.build.steps import Begin, OnLine
from twinbench.errors import BuildError
from twinbench.process import ProgramError, run_program
from twinbench.text import last_lines

SCRIPT = paths.DATA / "layer" / "install.sh"
_FILE_SYSTEM = "disk.raw?offset=1048576"
_APT_SETTINGS = """
Dir::State::Lists "/tmp/lists"; Dir::Cache "/tmp"; Dir::Cache::Archives "/tmp"; Dir::Log "/tmp";
APT::Sandbox::User "root"; Acquire::Languages "none"; Acquire::Retries "3"; Dpkg::Use-Pty "0";
Dpkg::Options:: "--log=/dev/null";
"""
_KINDS = {tarfile.DIRTYPE: 0o40000, tarfile.SYMTYPE: 0o120000, tarfile.REGTYPE: 0o100000}


def make_layer(base: Path, packages: tuple[str, ...], layer: Path, work: Path, begin: Begin) -> str:
    """`base` is the image's disk, in the layer's folder. Returns dpkg's list of all packages."""
    on_line = begin(1, f"installing {', '.join(packages)}")
    run_program(["qemu-img", "convert", "-f", "qcow2", "-O", "raw", base, work / "disk.raw"])
    (work / "disk.raw").chmod(0o644)  # root in a namespace is another user
    _install(packages, work, on_line)
    begin(2, "writing the layer")
    with tarfile.open(work / "changes.tar") as changes:
        before, after, installed = (_read(changes, x) for x in changes.getmembers()[:3])
        old, new = (dict(line.rsplit("\t", 1) for line in x.splitlines()) for x in (before, after))
        commands = [*_remove(old, new), *_write(changes, old, work)]
    edit_file_system(_FILE_SYSTEM, commands, work)
    # By way of qcow2, whose empty space need not be read.
    run_program(["qemu-img", "convert", "-O", "qcow2", "disk.raw", "whole.qcow2"], cwd=work)
    run_program(
        ["qemu-img", "create", "-f", "qcow2", "-F", "qcow2", "-b", work / "whole.qcow2", layer]
    )
    # This keeps all that differs. The name is relative, so that it holds in libvirt's folder too.
    run_program(["qemu-img", "rebase", "-F", "qcow2", "-b", base.name, layer])
    return installed


def _install(packages: tuple[str, ...], work: Path, on_line: OnLine) -> None:
    settings = [_APT_SETTINGS, *rootfs.list_host_proxies()]
    settings += [f'Dpkg::Options:: "--{option}";' for option in rootfs.DPKG_OPTIONS]
    script = ["sh", "-c", SCRIPT.read_text(), SCRIPT.name, "\n".join(settings), *packages]
    command = [*rootfs.as_root(on_line), "unshare", "--mount", "--pid", "--kill-child", *script]
    redirected = ["sh", "-c", 'exec "$@" < disk.raw > changes.tar', "apt", *command]
    try:
        run_program(redirected, cwd=work, on_line=on_line)
    except ProgramError as error:
        said = re.sub("E: (system|unshared command) failed.*\n", "", error.output)  # mmdebstrap's
        message = f"apt failed:\n{last_lines(said, 5)}"
        raise BuildError(message, rootfs.advise_on(error.output)) from error


def _read(archive: tarfile.TarFile, member: tarfile.TarInfo) -> str:
    file = archive.extractfile(member)
    assert file
    return file.read().decode(errors="surrogateescape")


def _remove(old: dict[str, str], new: dict[str, str]) -> Iterator[str]:
    """What is gone or is written anew, a folder's contents first. A state starts with the kind."""
    for path, state in sorted(old.items(), reverse=True):
        if not state.startswith("d") and new.get(path) != state:
            yield f"rm {quote(f'/{path}')}"
        elif state.startswith("d") and not new.get(path, "").startswith("d"):
            yield f"rmdir {quote(f'/{path}')}"


def _write(changes: tarfile.TarFile, old: dict[str, str], work: Path) -> Iterator[str]:
    for number, member in enumerate(changes.getmembers()[3:]):
        path = quote(f"/{member.name}")
        if member.isdir():
            if not old.get(member.name, "").startswith("d"):
                yield f"mkdir {path}"
        elif member.issym():
            yield f"symlink {path} {quote(member.linkname)}"
        elif content := changes.extractfile(member):
            with (work / str(number)).open("wb") as file:
                shutil.copyfileobj(content, file)
            yield f"write {number} {path}"
        else:
            continue  # a pipe or a socket, which whoever needs it makes again
        state = {"mode": _KINDS[member.type] | member.mode, "uid": member.uid, "gid": member.gid}
        for field, value in (*state.items(), ("mtime", f"@{member.mtime}")):
            yield f"set_inode_field {path} {field} {value}"
