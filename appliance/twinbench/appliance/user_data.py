"""The operator's user-data, checked before cloud-init sees it: a mistake costs only its own key."""

import re
from dataclasses import dataclass, field
from typing import Any

import yaml

from twinbench.decoding import decode
from twinbench.errors import InputError
from twinbench.text import suggest

MAX_BYTES = 1 << 20
# Those of the modules that the appliance runs, with the type that each takes.
_CLOUD_KEYS: dict[str, type] = {
    "hostname": str,
    "fqdn": str,
    "timezone": str,
    "disable_root": bool,
    **dict.fromkeys(("ssh_authorized_keys", "users", "write_files", "bootcmd", "runcmd"), list),
}
_KEYS = _CLOUD_KEYS | {"network": dict, "twinbench": dict}
_TYPE_NAMES = {str: "text", bool: "true or false", list: "a list", dict: "indented keys"}
_PUBLIC_KEY = re.compile(r"(^|\s)(ssh|ecdsa|sk)-\S+ AAAA[\w+/]{40,}=*(\s|$)")


@dataclass
class UserData:
    cloud: dict[str, Any] = field(default_factory=dict)
    network: dict[str, Any] | None = None
    orders: dict[str, Any] = field(default_factory=dict)  # the `twinbench` key
    problems: list[str] = field(default_factory=list)

    @property
    def lets_someone_in(self) -> bool:
        return bool(self.cloud.get("ssh_authorized_keys") or self.cloud.get("users"))


def read_yaml(content: bytes, source: str) -> dict[Any, Any]:
    """As any laptop's editor saves it."""
    if len(content) > MAX_BYTES:
        raise InputError(f"{source} is larger than 1 MiB.", "Shorten it.")
    try:
        found = yaml.safe_load(decode(content))
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = "Indent with spaces, and put a space after each colon and dash."
        raise InputError(f"{source}{line}: {error.problem}.", hint) from error
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{source} is not YAML.", "Save it as plain text.") from error
    if found is not None and not isinstance(found, dict):
        hint = "Write `key: value` lines. A script goes under runcmd."
        raise InputError(f"{source} is not a cloud-config.", hint)
    return found or {}


def read_user_data(content: bytes, source: str) -> UserData:
    data = UserData()
    kept = data.cloud
    for key, value in read_yaml(content, source).items():
        if key == "ssh_authorized_keys" and isinstance(value, str):
            value = [value]
        if key not in _KEYS:
            hint = suggest(str(key), _KEYS)
            data.problems.append(f"{source}: the appliance ignores '{key}'. {hint}")
        elif isinstance(value, _KEYS[key]):
            kept[key] = value
        elif value is not None:
            data.problems.append(f"{source}: {key} is ignored: it takes {_TYPE_NAMES[_KEYS[key]]}.")
    data.network, data.orders = kept.pop("network", None), kept.pop("twinbench", {})
    for number, key in enumerate(keys := kept.get("ssh_authorized_keys", []), 1):
        if not _PUBLIC_KEY.search(str(key)):
            data.problems.append(
                f"{source}: SSH key {number} is not a public key. Paste the line of your .pub file."
            )
    if keys:
        kept["ssh_authorized_keys"] = [key for key in keys if _PUBLIC_KEY.search(str(key))]
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9.-]{0,62}", kept.get("hostname", "a")):
        del kept["hostname"]
        data.problems.append(f"{source}: hostname is ignored: use letters, digits and hyphens.")
    return data
