"""How libvirt is told to log in to another host: never with a question."""

import os
from pathlib import Path
from urllib.parse import unquote, urlsplit

from twinbench.machines.address import read_query, with_query

_BATCH_SSH = Path(__file__).with_name("batch-ssh")


def ssh_command(uri: str) -> list[str] | None:
    """The login that libvirt makes for this address, if it makes one with ssh."""
    parts, given = urlsplit(uri), read_query(for_libvirt(uri))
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
    own_ssh = "command" in read_query(uri) or not os.access(_BATCH_SSH, os.X_OK)
    return with_query(uri, {"no_tty": "1"} | ({} if own_ssh else {"command": f"{_BATCH_SSH}"}))
