"""An arm's `sysctl` key."""

import re
from collections.abc import Iterator

from twinbench.plan.schema import Mistake
from twinbench.plan.units import quoted

_EXAMPLE = 'Write it as { "vm.swappiness" = 10 } or as "vm.swappiness=10".'


def read_sysctls(value: object) -> dict[str, str]:
    """By their dotted names, with values spaced as the kernel's are when they are read back."""
    if isinstance(value, str):
        lines = re.sub(r"(?m)^\s*[#;].*", "", value)  # comments, as in sysctl.conf
        value = list(filter(str.strip, re.split(r"\n|[,; ](?=[\w/-]+[./][\w./-]+ *=)", lines)))
    if not isinstance(value, dict | list):
        raise Mistake(f"expected a table, found {quoted(value)}", _EXAMPLE)
    settings: dict[str, str] = {}
    for name, setting in _flatten(value) if isinstance(value, dict) else map(_split, value):
        name = name.strip().removeprefix("/proc/sys/").replace("/", ".")
        if not re.fullmatch(r"[\w-]{1,64}(\.[\w-]{1,64}){1,7}", name, re.ASCII):
            raise Mistake(f"{quoted(name)} is not the name of a sysctl", _EXAMPLE)
        text = " ".join(str(int(setting) if isinstance(setting, int) else setting).split())
        if not (isinstance(setting, int | str) and re.fullmatch("[ -~]{1,1024}", text)):
            raise Mistake("expected a whole number or a line of plain text", _EXAMPLE, name)
        if settings.setdefault(name, text) != text:
            raise Mistake("this is set twice, to different values", "Keep one.", name)
    return settings


def _flatten(table: dict[str, object], start: str = "") -> Iterator[tuple[str, object]]:
    """TOML reads a name without quotes as tables within tables."""
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{start}{name}.")
        else:
            yield start + name, value


def _split(line: object) -> tuple[str, object]:
    name, equals, value = str(line).partition("=")
    if not equals:
        raise Mistake(f"{quoted(line)} gives no value", _EXAMPLE)
    return name, value.rstrip(",; ")
