"""The operator's user-data, checked before cloud-init sees it: a mistake costs only its own key."""

import base64
import re
from dataclasses import dataclass, field
from typing import Any

from twinbench.appliance.typed_yaml import read_entries
from twinbench.errors import InputError
from twinbench.plan.units import quoted
from twinbench.text import suggest

_MOST_PROBLEMS = 20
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
_GIVE_ONCE = "Give each key once."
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


def read_yaml(content: bytes, source: str) -> dict[str, Any]:
    """network-config or meta-data, as any laptop's editor saves it."""
    found: dict[str, Any] = {}
    for key, value, twice in read_entries(content, source):
        if twice or key in found:
            raise InputError(f"{source} gives {quoted(twice or key)} twice.", _GIVE_ONCE)
        found[key] = _as_meant(key, value)
    return found


def read_user_data(content: bytes, source: str) -> UserData:
    data = UserData()
    kept = data.cloud
    ambiguous = set()
    for key, written, twice in read_entries(content, source):
        value = _as_meant(key, written)
        if key not in _KEYS:
            hint = suggest(key, _KEYS)
            data.problems.append(f"{source}: the appliance ignores {quoted(key)}. {hint}")
        elif value is None:
            continue
        elif not isinstance(value, _KEYS[key]):
            data.problems.append(f"{source}: {key} is ignored: it takes {_TYPE_NAMES[_KEYS[key]]}.")
        elif twice or (not isinstance(value, list) and kept.get(key, value) != value):
            ambiguous.add(key)
            problem = f"{key} is ignored: {quoted(twice or key)} is given twice."
            data.problems.append(f"{source}: {problem} {_GIVE_ONCE}")
        else:  # two examples pasted together each bring their own runcmd
            kept[key] = kept.get(key, []) + value if isinstance(value, list) else value
    for key in ambiguous:
        kept.pop(key, None)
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
    if len(data.problems) > _MOST_PROBLEMS:
        data.problems[_MOST_PROBLEMS:] = [f"{source} has more mistakes. Is it the right file?"]
    return data


def _as_meant(key: str, value: Any) -> Any:
    """In the type that cloud-init needs, where quotes or their absence gave it another."""
    match key, value:
        case "hostname" | "local-hostname", int() if not isinstance(value, bool):
            return str(value)
        case "ssh_authorized_keys", str():
            return [line for line in value.splitlines() if line.strip()]
        case "version", "1" | "2":
            return int(value)
        case "network", {"version": version}:
            return value | {"version": _as_meant("version", version)}
        case "write_files", list():
            return [_file_as_meant(each) if isinstance(each, dict) else each for each in value]
    return value


def _file_as_meant(file: dict[str, Any]) -> dict[str, Any]:
    if isinstance(content := file.get("content"), bytes):  # !!binary, which JSON cannot hold
        encoding = "gz+b64" if str(file.get("encoding")).lower().startswith("gz") else "b64"
        file = file | {"content": base64.b64encode(content).decode(), "encoding": encoding}
    # cloud-init takes a bare 644 as decimal. Below 512 that may be meant: 420 is 0644.
    if re.fullmatch("[67][0-7][0-7]", str(mode := file.get("permissions"))):
        file = file | {"permissions": str(mode)}
    return file
