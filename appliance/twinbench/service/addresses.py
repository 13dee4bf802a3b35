"""Hosts' addresses, as operators type them and as they are shown."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from urllib.parse import urlsplit

from twinbench.errors import InputError
from twinbench.machines.address import read_query, with_query
from twinbench.machines.registry import BACKENDS, scheme_of

_FORMS = "Use qemu:///session, qemu:///system, xen:///system or qemu+ssh://HOST/system."
_PASSWORD = re.compile(r"://[^/@:\[]*:(?!\d+/).*@|[?&;]pass(word|wd)?=", re.IGNORECASE)
_LOCAL_FILES = ("keyfile", "known_hosts", "pkipath", "authfile")


def read_address(uri: str) -> str:
    """Fit to be stored with a run, and to be used from any folder."""
    if _PASSWORD.search(uri):
        raise InputError(
            "The libvirt address holds a password, which would be stored with the run.",
            "libvirt would not use it either. Remove it, and log in with an SSH key.",
        )
    uri = uri.strip()
    if scheme_of(uri) not in BACKENDS:
        raise InputError(f"'{uri}' is not a libvirt address for QEMU or Xen.", _FORMS)
    try:
        parts = urlsplit(uri)
        named = parts.port != 0 and re.fullmatch(r"\w[\w.:%-]*|::[\w.:]*", parts.hostname or "")
    except ValueError as error:
        raise InputError(f"'{uri}' has a malformed host or port.", _FORMS) from error
    if parts.netloc and not named:
        raise InputError(f"'{uri}' has a malformed host or port.", _FORMS)
    if parts.netloc and uri.startswith("qemu") and parts.path not in ("/system", "/session"):
        raise InputError(f"'{uri}' does not end in /system or /session.", _FORMS)
    files = {
        name: str(Path(os.path.expanduser(value)).absolute())  # noqa: PTH111 (Path's raises)
        for name, value in read_query(uri).items()
        if name in _LOCAL_FILES
    }
    return with_query(uri, files)


def name_hosts(uris: Sequence[str]) -> list[str]:
    """The shortest names that tell them apart."""
    namings: tuple[Callable[[str], str], ...] = (
        lambda uri: urlsplit(uri).hostname or "local",
        lambda uri: urlsplit(uri).netloc or "local",
        lambda uri: f"{urlsplit(uri).netloc or 'local'}{urlsplit(uri).path}",
    )
    for naming in namings:
        if len(set(names := list(map(naming, uris)))) == len(uris):
            return names
    return [f"{name}#{place}" for place, name in enumerate(map(namings[0], uris), 1)]
