"""The address of a machine that is reached by SSH, in a plan or an option."""

import re

from twinbench.errors import InputError
from twinbench.text import suggest

SCHEME = "ssh://"
_FORM = "Write ssh://[USER@]HOST[:PORT]."
_PARAMETERS = ("card", "folder", "keyfile", "known_hosts")
_LOGIN = re.compile(
    r"(?P<login>(\w[\w.@-]*@)?(\w[\w.-]*|\[[\da-f:.]+(%\w+)?\])(:(?P<port>\d{1,5}))?)/?",
    re.ASCII | re.IGNORECASE,
)


def read_ssh_address(address: str) -> str:
    """No part of it can pass for an option of ssh."""
    scheme, _, rest = address.partition("://")
    place, _, query = rest.partition("?")
    if re.match(r"[^/@\[]*:.*@", place):
        raise InputError(
            "The address holds a password, which would be stored with the run.",
            "Remove it, and log in with an SSH key.",
        )
    found = _LOGIN.fullmatch(place)
    if f"{scheme.lower()}://" != SCHEME or not found or not 0 < int(found["port"] or 22) < 65536:
        raise InputError(f"'{address}' is not the address of a machine.", _FORM)
    for name, _, value in (pair.partition("=") for pair in query.split("&") if pair):
        if name not in _PARAMETERS:
            raise InputError(f"An ssh:// address takes no '{name}'.", suggest(name, _PARAMETERS))
        if not value or (name == "folder" and not value.startswith("/")):
            what = "an absolute path" if name == "folder" else "a value"
            raise InputError(f"In '{address}', {name} needs {what}.", f"Write {name}= and that.")
    return f"{SCHEME}{found['login']}{'?' * bool(query)}{query}"


def name_machine(address: str) -> str:
    """HOST[:PORT], for messages and reports."""
    return address.removeprefix(SCHEME).partition("?")[0].rpartition("@")[2]
