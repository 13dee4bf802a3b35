"""libvirt addresses: as operators type them, as they are shown, and as libvirt gets them."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from twinbench.errors import InputError

_FORMS = "Use qemu:///session, qemu:///system, xen:///system or qemu+ssh://HOST/system."
_PASSWORD = re.compile(r"://[^/@:\[]*:(?!\d+/).*@|[?&;]pass(word|wd)?=", re.IGNORECASE)
_LOCAL_FILES = ("keyfile", "known_hosts", "pkipath", "authfile")
_BATCH_SSH = Path(__file__).with_name("batch-ssh")


def read_address(uri: str) -> str:
    """Fit to be stored with a run, and to be used from any folder."""
    if _PASSWORD.search(uri):
        raise InputError(
            "The libvirt address holds a password, which would be stored with the run.",
            "libvirt would not use it either. Remove it, and log in with an SSH key.",
        )
    uri = uri.strip()
    if uri.partition(":")[0].partition("+")[0] not in ("qemu", "xen"):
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
        for name, value in _parameters(uri).items()
        if name in _LOCAL_FILES
    }
    return _with_parameters(uri, files)


def is_local(uri: str) -> bool:
    parts = urlsplit(uri)
    return not parts.netloc and "socket=" not in parts.query


def ssh_command(uri: str) -> list[str] | None:
    """The login that libvirt makes for this address, if it makes one with ssh."""
    parts, given = urlsplit(uri), _parameters(for_libvirt(uri))
    if not parts.scheme.endswith("+ssh"):
        return None
    options = {
        "-p": parts.port,
        "-l": parts.username and unquote(parts.username),
        "-i": given.get("keyfile"),
        "-o": given.get("no_verify", "0") != "0" and "StrictHostKeyChecking=no",
    }
    words = [str(word) for pair in options.items() if pair[1] for word in pair]
    unattended = ["-T", "-e", "none", "-o", "BatchMode=yes"]
    return [given.get("command", "ssh"), *words, *unattended, "--", parts.hostname or "localhost"]


def for_libvirt(uri: str) -> str:
    if not urlsplit(uri).scheme.endswith("+ssh"):
        return uri
    own_ssh = "command" in _parameters(uri) or not os.access(_BATCH_SSH, os.X_OK)
    return _with_parameters(
        uri, {"no_tty": "1"} | ({} if own_ssh else {"command": f"{_BATCH_SSH}"})
    )


def machine_of(uri: str) -> str:
    """The same for every user, daemon and option at one host and port."""
    parts = urlsplit(uri)
    if not parts.hostname:
        return uri
    return parts.hostname if parts.port in (None, 22) else f"{parts.hostname}:{parts.port}"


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


def _parameters(uri: str) -> dict[str, str]:
    """libvirt takes a plus sign for itself, unlike a web form."""
    pairs = (pair.partition("=") for pair in uri.partition("?")[2].split("&") if pair)
    return {name: unquote(value) for name, _, value in pairs}


def _with_parameters(uri: str, more: Mapping[str, str]) -> str:
    if not more:
        return uri
    pairs = (f"{name}={quote(value)}" for name, value in (_parameters(uri) | dict(more)).items())
    return f"{uri.partition('?')[0]}?{'&'.join(pairs)}"
