"""A workload's container images: pinned by digest, fetched with skopeo, and made into disks."""

import contextlib
import json
import re
import shutil
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from twinbench import paths
from twinbench.build.cache import build_once, digest_inputs
from twinbench.build.debugfs import edit_file_system, quote
from twinbench.build.disks import make_file_system
from twinbench.build.integrity import record_digests
from twinbench.build.oci_layers import merge_layers
from twinbench.build.steps import OnLine
from twinbench.errors import BuildError, InputError
from twinbench.files import read_start, write_durably
from twinbench.model.spec import Container
from twinbench.plan.schema import Mistake
from twinbench.process import ProgramError, find_program, run_program
from twinbench.progress import Progress, Update
from twinbench.text import printable
from twinbench.workloads.containers import ARCHIVES, find_archive

DISK = "disk.img"
_SKOPEO = ("skopeo", "--override-os=linux", "--override-arch=amd64")
_LOOPBACK = re.compile(r"(localhost|127(\.\d+){3}|\[::1\])(:\d+)?/")
_SILENT = re.compile("dial tcp|no such host|timeout|deadline exceeded|toomanyrequests|Unavailable")
_ASK_SECONDS = 60


def container_folder(container: Container) -> Path:
    return paths.cache() / "containers" / container.label


def pin_container(reference: str) -> tuple[Container, str | None]:
    """With a warning, if only the cache could say what a tag means."""
    archive = find_archive(reference)
    pin = _pin_file(reference)
    digest = reference.partition("@")[2] * (not archive) or (pin.exists() and pin.read_text())
    known = Container(reference=reference, digest=digest) if digest else None
    known = known if known and (archive or container_folder(known).is_dir()) else None
    if known and (archive or "@" in reference):
        return known, None
    try:
        with _open(reference) as source:
            found = Container(reference=reference, digest=_inspect(source, reference))
    except ProgramError as error:
        if known and _SILENT.search(error.output):
            problem = f"The registry of {reference} does not answer"
            return known, f"{problem}, so this is the image that was fetched last, {known.label}."
        raise _unreadable(reference, error) from error
    if archive:  # which need not be read again
        write_durably(pin, found.digest)
    return found, None


def store_container(container: Container, progress: Progress) -> None:
    def build(work: Path, output: Path) -> None:
        update = Update(f"Fetching {container.reference}")
        progress(update)
        _fetch(container, work, lambda line: progress(update._replace(line=line)))
        progress(Update(f"Making a disk of {container.reference}"))
        _make_disk(container, work, output / DISK)
        record_digests(output)

    _private_shelf()
    build_once(container_folder(container), build, progress)
    if not container.reference.startswith(ARCHIVES):
        write_durably(_pin_file(container.reference), container.digest)


def _pin_file(reference: str) -> Path:
    """With the digest that it meant last. An archive that has changed has another."""
    state = (archive := find_archive(reference)) and archive.file.stat()
    key = digest_inputs(reference, str(state and (state.st_size, state.st_mtime_ns)))
    return _private_shelf() / f"{key[:32]}.pin"


def _private_shelf() -> Path:
    """An image may hold keys."""
    shelf = paths.cache() / "containers"
    with BuildError.explaining(f"Cannot write to {shelf}", "Point TWINBENCH_CACHE elsewhere."):
        shelf.mkdir(mode=0o700, parents=True, exist_ok=True)
    return shelf


class _Source(NamedTuple):
    skopeo: list[str]  # its first words
    name: str  # as skopeo takes it
    trusted: bool = False  # without TLS


@contextlib.contextmanager
def _open(reference: str) -> Iterator[_Source]:
    if not find_program("skopeo"):
        hint = "Run `make setup`, or install the package skopeo."
        raise InputError("Container images are fetched with skopeo, which is missing.", hint)
    with tempfile.TemporaryDirectory(prefix=".skopeo-", dir=_private_shelf()) as work:
        skopeo, image = [*_SKOPEO, f"--tmpdir={work}"], Path(work, "image")
        if not (archive := find_archive(reference)):
            name = re.sub(r":[^:/@]+@", "@", reference)  # Docker takes a tag beside a digest
            yield _Source(skopeo, f"docker://{name}", bool(_LOOPBACK.match(reference)))
        elif archive.kind == "oci-archive":  # skopeo cannot unpack another user's files
            image.mkdir()
            run_program(["tar", "-xf", archive.file, "-C", image, "--no-same-owner"])
            yield _Source(skopeo, f"oci:{image}{archive.image}")
        else:
            if read_start(archive.file, 2) == b"\x1f\x8b":  # Debian 12's skopeo cannot unpack it
                run_program(["sh", "-c", 'exec gzip -d < "$0" > "$1"', archive.file, image])
            else:
                image.symlink_to(archive.file)  # a colon would end its name
            yield _Source(skopeo, str(archive._replace(file=image)))


def _inspect(source: _Source, reference: str) -> str:
    patience = [f"--command-timeout={_ASK_SECONDS}s"] * source.name.startswith("docker://")
    options = ["--no-tags", "--format={{.Digest}} {{.Os}}/{{.Architecture}}"]
    options += ["--tls-verify=false"] * source.trusted
    said = run_program([*source.skopeo, *patience, "inspect", *options, source.name])
    *_, digest, platform = said.split()
    if platform != "linux/amd64":
        problem = f"The image {reference} is for {printable(platform)}."
        raise InputError(problem, "Build or save it with --platform linux/amd64.")
    return digest


def _fetch(container: Container, work: Path, on_line: OnLine) -> None:
    try:
        reference, archive = container.reference, find_archive(container.reference)
    except Mistake as gone:
        raise BuildError(
            f"The archive is gone: {gone}.", "Put it back, and resume the run."
        ) from None
    pinned = reference if archive else f"{reference.partition('@')[0]}@{container.digest}"
    try:
        with _open(pinned) as source:
            if archive and _inspect(source, reference) != container.digest:
                problem = f"{archive.file} changed while the run was waiting for its turn."
                raise BuildError(problem, "Put it back and resume the run, or start a new one.")
            options = ["--dest-decompress", "--retry-times=3", "--remove-signatures"]
            options += ["--src-tls-verify=false"] * source.trusted
            copy = [*source.skopeo, "copy", *options, source.name, "dir:image"]
            run_program(copy, cwd=work, on_line=on_line)
    except ProgramError as error:
        raise _unreadable(reference, error) from error


def _make_disk(container: Container, work: Path, disk: Path) -> None:
    """It has the image's config.json and its files, under root/. fakeroot keeps their owners."""
    image, content, merged = work / "image", work / "content", work / "merged.tar"
    manifest = json.loads((image / "manifest.json").read_bytes())
    config, *layers = (
        image / each["digest"].partition(":")[2]
        for each in (manifest["config"], *manifest["layers"])
    )
    content.mkdir()
    config.rename(content / "config.json")
    try:
        capabilities = merge_layers(layers, merged, "root")
    except tarfile.TarError as error:
        problem = f"A layer of {container.reference} cannot be read: {error}"
        raise BuildError(problem, "Build or save the image again.") from error
    shutil.rmtree(image)
    fakeroot = "fakeroot", "-i", work / "owners", "-s", work / "owners"
    (work / "owners").touch()
    keep = "--numeric-owner", "--preserve-permissions"
    run_program([*fakeroot, "tar", "-xf", merged, "-C", content, *keep])
    merged.unlink()
    run_program(["chmod", "-R", "u+rX", content])  # the disk gets the modes that fakeroot noted
    make_file_system(content, disk, container.label, fakeroot)
    commands = []
    for number, (name, granted) in enumerate(capabilities.items()):
        (work / str(number)).write_bytes(granted)
        commands.append(f"ea_set -f {number} {quote(name)} security.capability")
    edit_file_system(str(disk), commands, work)


def _unreadable(reference: str, error: ProgramError) -> InputError:
    said = printable(re.sub(r'^time=.*? msg="|"$', "", error.output.strip().rpartition("\n")[2]))
    said = ": ".join(said.replace('\\"', '"').split(": ")[-3:])  # its causes come last
    hint = (
        "Use docker-archive: for what `docker save` wrote, and oci-archive: for an OCI layout."
        if find_archive(reference)
        else "Check its name, and log in with `skopeo login` if it is private. "
        "Without a network, save it elsewhere and give docker-archive:FILE."
    )
    return InputError(f"Cannot read the image {reference}: {said}", hint)
