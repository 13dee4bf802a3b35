"""Hosts' addresses, as operators type them and as they are shown."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from urllib.parse import urlsplit

from twinbench.errors import InputError
from twinbench.machines.address import with_whole_paths
from twinbench.machines.registry import BACKENDS, scheme_of
from twinbench.plan.ssh_address import read_ssh_address

_FORMS = (
    "Use qemu:///session, qemu:///system, xen:///system or qemu+ssh://HOST/system for guests, "
    "or ssh://HOST for that machine itself."
)
_PASSWORD = re.compile(r"://[^/@:\[]*:(?!\d+/).*@|[?&;]pass(word|wd)?=", re.IGNORECASE)


def read_address(uri: str) -> str:
    """Fit to be stored with a run, and to be used from any folder."""
    if scheme_of(uri.strip()).lower() == "ssh":
        return with_whole_paths(read_ssh_address(uri.strip()), Path.cwd())
    if _PASSWORD.search(uri):
        raise InputError(
            "The libvirt address holds a password, which would be stored with the run.",
            "libvirt would not use it either. Remove it, and log in with an SSH key.",
        )
    uri = uri.strip()
    if scheme_of(uri) not in BACKENDS:
        raise InputError(f"'{uri}' is not an address that twinbench knows.", _FORMS)
    try:
        parts = urlsplit(uri)
        named = parts.port != 0 and re.fullmatch(r"\w[\w.:%-]*|::[\w.:]*", parts.hostname or "")
    except ValueError as error:
        raise InputError(f"'{uri}' has a malformed host or port.", _FORMS) from error
    if parts.netloc and not named:
        raise InputError(f"'{uri}' has a malformed host or port.", _FORMS)
    if parts.netloc and uri.startswith("qemu") and parts.path not in ("/system", "/session"):
        raise InputError(f"'{uri}' does not end in /system or /session.", _FORMS)
    return with_whole_paths(uri, Path.cwd())


def read_driver(uri: str) -> str:
    uri = uri.strip()
    return with_whole_paths(read_ssh_address(uri if "://" in uri else f"ssh://{uri}"), Path.cwd())


def read_link(link: str) -> str:
    if not re.fullmatch(r"(bridge|card):[\w.-]{1,15}", link := link.strip(), re.ASCII):
        raise InputError(f"'{link}' does not name a link.", "Write bridge:NAME or card:NAME.")
    return link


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
