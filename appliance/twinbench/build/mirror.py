"""Any kernel that the Debian mirror has, fetched by an apt with a state of its own."""

import contextlib
import json
import os
import re
import time
from dataclasses import dataclass
from pathlib import Path

from twinbench import paths
from twinbench.build.cache import digest_inputs
from twinbench.build.kernel_sources import Packages, Unpacked
from twinbench.build.rootfs import KEYRING, RELEASE, list_host_proxies
from twinbench.errors import BuildError
from twinbench.files import write_durably
from twinbench.process import ProgramError, run_program
from twinbench.text import last_lines

_RELEASES = ("bullseye", "bookworm", RELEASE)  # each with its updates and backports
_TO_COME = ("testing", "unstable", "experimental")
_KEPT_SECONDS = 24 * 3600
# Not the cloud and real-time flavours, nor a package that stands for a series.
_IMAGES = (
    r"^linux-image-[0-9]+[.][0-9]+([.][0-9]+|-rc[0-9]+)([-+~](0[.])?(deb|bpo)?[0-9.]*)*-amd64$"
)
_PART = re.compile(r"(linux-(?:binary|modules)-\d\S+)")


@dataclass(frozen=True)
class MirrorKernel:
    name: str  # its release
    version: str  # of its packages
    packages: list[str]

    @property
    def names(self) -> list[str]:
        """That a plan may call it by. Its series comes first, and then its version upstream."""
        upstream = re.split("[-~]", self.version)[0]
        series = ".".join(upstream.split(".")[:2])
        return [series, upstream, self.name, self.name.removesuffix("-amd64")]

    def digest(self) -> str:
        return digest_inputs(self.version, *self.packages)

    def unpack(self, work: Path) -> Unpacked:
        wanted = [f"{name}={self.version}" for name in self.packages]
        try:
            _run_apt("apt-get", "download", *wanted, cwd=work)
        except ProgramError as error:
            _listing().unlink(missing_ok=True)  # a newer one may have taken its place
            message = f"Cannot fetch kernel {self.name}. {error.message}"
            raise BuildError(
                message, "Check that a Debian mirror is reachable, and try again."
            ) from error
        return Packages(self.name, tuple(work.glob("*.deb"))).unpack(work)


def list_mirror_kernels() -> list[MirrorKernel]:
    """The newest first. The list is kept for a day, and for as long as no mirror answers."""
    listing = _listing()
    if not listing.exists() or time.time() - listing.stat().st_mtime > _KEPT_SECONDS:
        with BuildError.explaining(f"Cannot write to {listing.parent}", "Free some space there."):
            write_durably(listing, json.dumps(_ask_mirror()))
    found = [MirrorKernel(*each) for each in json.loads(listing.read_bytes())]
    return sorted(found, key=_order, reverse=True)


def _order(kernel: MirrorKernel) -> tuple[object, ...]:
    numbers = (list(map(int, re.findall(r"\d+", x))) for x in (kernel.names[1], kernel.version))
    return next(numbers), "~" not in kernel.version, next(numbers)


def _listing() -> Path:
    return paths.cache() / "mirror" / "kernels.json"


def _ask_mirror() -> list[tuple[str, str, list[str]]]:
    _configure(_listing().parent)
    said = ""
    try:
        _run_apt("apt-get", "update")
    except ProgramError as error:  # a mirror need not have every suite
        said = error.output
    found = []
    with contextlib.suppress(ProgramError):
        for record in _run_apt("apt-cache", "show", _IMAGES).split("\n\n"):
            fields = dict(re.findall(r"^(\w+): (.*)", record, re.MULTILINE))
            if re.match(_IMAGES, package := fields.get("Package", "")):
                parts = [x for x in _PART.findall(fields.get("Depends", "")) if "unsigned" not in x]
                found.append(
                    (package.removeprefix("linux-image-"), fields["Version"], [package, *parts])
                )
    if not found:
        hint = "Check that one is reachable; TWINBENCH_MIRROR chooses another."
        raise BuildError(f"No Debian mirror lists a kernel.\n{last_lines(said, 3)}".strip(), hint)
    return found


def _configure(folder: Path) -> None:
    """The mirror is the one that images are built from, so mmdebstrap is asked for its sources."""
    for name in ("lists/partial", "archives/partial", "none"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    command = [
        "mmdebstrap",
        "--mode=chrootless",
        "--variant=extract",
        "--skip=update,check/chrootless",
    ]
    command += [
        f"--keyring={KEYRING}",
        '--setup-hook=cat "$1"/etc/apt/sources.list',
        RELEASE,
        "/dev/null",
    ]
    try:
        said = run_program([*command, *filter(None, [os.environ.get("TWINBENCH_MIRROR")])])
    except ProgramError as error:  # it has nothing to install
        said = error.output or error.message
    lines = re.findall(r"^deb .*", said, re.MULTILINE)
    sources = [line.replace(f" {RELEASE}", f" {each}") for each in _RELEASES for line in lines]
    for suite in (*(f"{each}-backports" for each in _RELEASES[1:]), *_TO_COME):
        sources += [x.replace(f" {RELEASE} ", f" {suite} ") for x in lines if f" {RELEASE} " in x]
    (folder / "sources.list").write_text("".join(f"{line}\n" for line in sources))
    settings = {
        "Dir::Etc": folder,
        "Dir::Etc::Parts": folder / "none",
        "Dir::Etc::SourceParts": folder / "none",
        "Dir::Etc::PreferencesParts": folder / "none",
        "Dir::Etc::TrustedParts": folder / "none",
        "Dir::Etc::Trusted": KEYRING,
        "Dir::State": folder,
        "Dir::State::Status": "/dev/null",
        "Dir::Cache": folder,
        "APT::Architecture": "amd64",
        "APT::Sandbox::User": "root",  # or root's apt could not reach the cache
        "Acquire::Languages": "none",
        "Acquire::GzipIndexes": "true",
        "Acquire::Retries": "0",
        "Acquire::http::Timeout": "15",
    }
    options = [*(f'{name} "{value}";' for name, value in settings.items()), *list_host_proxies()]
    (folder / "settings.conf").write_text("\n".join([*options, ""]))


def _run_apt(*words: str, cwd: Path | None = None) -> str:
    return run_program(
        words, cwd=cwd, env={"APT_CONFIG": str(_listing().with_name("settings.conf"))}
    )
