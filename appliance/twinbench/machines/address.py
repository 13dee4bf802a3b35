"""What a host's address says of it."""

import os
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from twinbench.plan.ssh_address import SCHEME

_LOCAL_FILES = ("keyfile", "known_hosts", "pkipath", "authfile")


def is_local(uri: str) -> bool:
    parts = urlsplit(uri)
    return not parts.netloc and "socket=" not in parts.query


def is_ssh(uri: str | None) -> bool:
    return uri is not None and uri.startswith(SCHEME)


def machine_of(uri: str) -> str:
    """The same for every user, daemon and option at one host and port."""
    parts = urlsplit(uri)
    if not parts.hostname:
        return uri
    return parts.hostname if parts.port in (None, 22) else f"{parts.hostname}:{parts.port}"


def read_query(uri: str) -> dict[str, str]:
    """libvirt takes a plus sign for itself, unlike a web form."""
    pairs = (pair.partition("=") for pair in uri.partition("?")[2].split("&") if pair)
    return {name: unquote(value) for name, _, value in pairs}


def with_query(uri: str, more: Mapping[str, str]) -> str:
    if not more:
        return uri
    pairs = (f"{name}={quote(value)}" for name, value in (read_query(uri) | dict(more)).items())
    return f"{uri.partition('?')[0]}?{'&'.join(pairs)}"


def with_whole_paths(uri: str, folder: Path) -> str:
    """So that it can be used from any folder."""
    files = {
        name: str(folder / os.path.expanduser(value))  # noqa: PTH111 (Path's raises)
        for name, value in read_query(uri).items()
        if name in _LOCAL_FILES
    }
    return with_query(uri, files)


def is_system(uri: str) -> bool:
    return urlsplit(uri).path != "/session"
