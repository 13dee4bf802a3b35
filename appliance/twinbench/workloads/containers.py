"""How a workload names an OCI image, and which of its commands run in one."""

import os
import re
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import AfterValidator

from twinbench.plan.schema import Mistake
from twinbench.plan.units import quoted

ENTRY_POINT = 'exec "$@"'  # the command that runs the image's own
ARCHIVES = ("oci-archive:", "docker-archive:")
_REFERENCE = re.compile(
    r"(([\w.-]+|\[[\da-fA-F:]+\])(:\d+)?/)?[a-z\d][a-z\d._/-]*(:\w[\w.-]*)?(@sha256:[\da-f]{64})?",
    re.ASCII,
)


class Archive(NamedTuple):
    kind: str
    file: Path
    image: str  # with its colon, if the file holds several

    def __str__(self) -> str:
        return f"{self.kind}:{self.file}{self.image}"


def check_reference(written: str, key: str = "") -> str:
    text = written.strip().removeprefix("docker://")
    if text.startswith(ARCHIVES) and text.isprintable():
        return text
    if text.endswith((".tar", ".tar.gz", ".tgz")) or not _REFERENCE.fullmatch(text):
        raise Mistake(
            f"{quoted(written)} names no container image",
            "Write REGISTRY/NAME:TAG in lower case, docker-archive:FILE for what `docker save` "
            "wrote, or oci-archive:FILE.",
            key,
        )
    return text


Reference = Annotated[str, AfterValidator(lambda text: check_reference(text))]


def find_archive(reference: str, folder: Path = Path("/")) -> Archive | None:
    """None for an image in a registry. A relative path starts at `folder`. Raises Mistake."""
    kind, _, rest = reference.partition(":")
    if not reference.startswith(ARCHIVES):
        return None
    name, colon, image = rest.partition(":")
    for file, within in ((rest, ""), (name, colon + image)):
        # Path's own methods raise for an unknown user, an overlong name or a closed folder.
        if os.path.isfile(path := folder / os.path.expanduser(file)):  # noqa: PTH111, PTH113
            return Archive(kind, path.resolve(), within)
    raise Mistake(f"there is no file {quoted(rest)}", f"A relative path starts at {folder}.")
