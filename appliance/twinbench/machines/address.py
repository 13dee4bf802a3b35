"""What a host's address says of it."""

from collections.abc import Mapping
from urllib.parse import quote, unquote, urlsplit


def is_local(uri: str) -> bool:
    parts = urlsplit(uri)
    return not parts.netloc and "socket=" not in parts.query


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


def is_system(uri: str) -> bool:
    return urlsplit(uri).path != "/session"
