"""Stage one of an image: Debian and every package, laid down at native speed."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from twinbench import paths, terminal
from twinbench.errors import BuildError
from twinbench.model.image import ImageDefinition
from twinbench.plan.units import parse_size
from twinbench.process import ProgramError, find_program, run_program

RELEASE = "trixie"
KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")

_IN_NAMESPACE = ["mmdebstrap", "--unshare-helper"]
DPKG_OPTIONS = (
    "force-unsafe-io",  # nothing is lost in a crash that the next build would not redo
    "path-exclude=/usr/share/man/*",
    "path-include=/usr/share/man/man[1-9]",  # Java's packages put links in these folders
    "path-exclude=/usr/share/locale/*",
    "path-exclude=/usr/share/doc/*",
    "path-include=/usr/share/doc/*/copyright",
)


def stage_inputs(definition: ImageDefinition, work: Path) -> None:
    """Gather in work/build all that both stages read."""
    staged = work / "build"
    shutil.copytree(paths.DATA / "guest", staged)
    for name in definition.bake:
        shutil.copytree(paths.DATA / "bake" / name, staged / "bake" / name)
    for name, lines in {
        "bakes": definition.bake,
        "build-packages": definition.build_packages,
        "kernel-suites": definition.kernel_suites,
    }.items():
        (staged / name).write_text("".join(f"{line}\n" for line in lines))
    reset_modes(staged)


def reset_modes(folder: Path) -> None:
    """A strict umask here must not become the permissions of /etc in an image."""
    for path in [folder, *folder.rglob("*")]:
        if not path.is_symlink():
            path.chmod(0o755 if path.is_dir() else 0o644)


def install_debian(
    packages: Sequence[str],
    work: Path,
    on_line: Callable[[str], None],
    components: Sequence[str] = ("main",),
) -> None:
    """Write work/rootfs.tar, in which work/build/rootfs/customize.sh has run."""
    if not KEYRING.exists():
        raise BuildError(
            "Debian's archive keys are not on this host.",
            "Install the package debian-archive-keyring, or run `make setup`.",
        )
    mirror = os.environ.get("TWINBENCH_MIRROR")
    command = [
        *_mmdebstrap(on_line),
        "--verbose",
        "--variant=apt",
        "--architectures=amd64",
        f"--keyring={KEYRING}",
        f"--components={','.join(components)}",
        f"--include={','.join(packages)}",
        *(f"--dpkgopt={option}" for option in DPKG_OPTIONS),
        *(f"--aptopt={option}" for option in ['Acquire::Retries "3";', *list_host_proxies()]),
        "--customize-hook=copy-in build /",
        '--customize-hook=chroot "$1" sh /build/rootfs/customize.sh',
        RELEASE,
        "rootfs.tar",
        *([mirror] if mirror else []),
    ]
    try:
        # Inside a user namespace, a TMPDIR under the home folder is out of reach.
        run_program(command, cwd=work, env={"TMPDIR": "/var/tmp"}, on_line=on_line)
    except ProgramError as error:
        raise BuildError(error.message, error.hint or advise_on(error.output)) from error


def make_disk(definition: ImageDefinition, work: Path, on_line: Callable[[str], None]) -> None:
    """Turn work/rootfs.tar into work/disk.raw and work/export."""
    free_mib = str(parse_size(definition.free_space) >> 20)
    command = ["fakeroot", "sh", "build/rootfs/make-disk.sh", free_mib]
    run_program(command, cwd=work, on_line=on_line)


def needs_sudo() -> bool:
    return os.geteuid() != 0 and not _can_unshare()


def _mmdebstrap(on_line: Callable[[str], None]) -> list[str]:
    if (words := as_root(on_line)) == _IN_NAMESPACE:
        return ["mmdebstrap", "--mode=unshare"]
    return [*words, "mmdebstrap", "--mode=root"]


def as_root(on_line: Callable[[str], None]) -> list[str]:
    """The words before a command that needs root: the least privileged that work here."""
    if os.geteuid() == 0:
        return []
    if _can_unshare():
        return _IN_NAMESPACE
    why = "This host gives ordinary users no usable user namespace, so this step needs sudo."
    on_line(why)
    with terminal.cleared():  # in the foreground, where sudo can ask for a password
        print(why, file=sys.stderr)
        refused = not find_program("sudo") or subprocess.call(["sudo", "true"])
    if refused and find_program("sudo") and not os.isatty(0):
        raise BuildError(
            "Installing Debian into the image needs sudo, which has no terminal to ask on.",
            "Build the image from a shell, with `twinbench build guest --image NAME`.",
        )
    if refused:
        raise BuildError(
            "Installing Debian into the image needs a user namespace or sudo; neither works here.",
            "Install uidmap and give your user a range in /etc/subuid and /etc/subgid, "
            "or build as a user with sudo.",
        )
    proxies = "--preserve-env=http_proxy,https_proxy,no_proxy,TMPDIR"
    return ["sudo", "--non-interactive", proxies]


def _can_unshare() -> bool:
    # Ubuntu lets the namespace be made and then withholds its capabilities, so use one.
    try:
        run_program([*_IN_NAMESPACE, "unshare", "--mount", "true"])
    except ProgramError:
        return False
    return True


def list_host_proxies() -> list[str]:
    """mmdebstrap does not read the host's apt settings."""
    if not find_program("apt-config"):
        return []
    return run_program(["apt-config", "dump", "Acquire::http::Proxy"]).splitlines()


def advise_on(output: str) -> str:
    if "NO_PUBKEY" in output and "is not signed" in output:
        return "This host's debian-archive-keyring predates Debian 12; install a newer one."
    if "Unable to locate package" in output or "has no installation candidate" in output:
        return "Correct the name in `packages`: it must be a package of Debian 13's main archive."
    if "No space left" in output:
        return "Free some space in /var/tmp and in the cache."
    return "Check that a Debian mirror is reachable; TWINBENCH_MIRROR chooses another."
