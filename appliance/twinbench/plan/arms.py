"""The keys of an arm, which a factor's level shares."""

import contextlib
import re
import unicodedata
from typing import Annotated, Any, get_args

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from twinbench.errors import InputError
from twinbench.plan.copies import read_copies, read_neighbours
from twinbench.plan.cpu import CpuTable, merge_cpus, split_cpu
from twinbench.plan.model import AskedVirt, Copies, Devices, Neighbours, Runtime, Scale, Switch
from twinbench.plan.schema import (
    Count,
    Mistake,
    OneOrMany,
    Shell,
    TomlTable,
    choose,
    one_of,
    with_unit,
)
from twinbench.plan.ssh_address import read_ssh_address
from twinbench.plan.sysctl import read_sysctls
from twinbench.plan.units import format_size, parse_size, quoted

MAX_ARMS = 64
MAX_CMDLINE = 1024  # x86 keeps 2048 characters, and the boot needs some of them
MIN_MEMORY = 64 * 1024**2
MAX_MEMORY = 64 * 1024**4

PAGE_SIZES = (2 << 20, 1 << 30)
_VIRT_ALIASES = {"pv": "xen-pv", "pvh": "xen-pvh", "hvm": "xen-hvm"}


def is_name(name: str) -> bool:
    # Some systems save an accent as a character of its own, which is not a letter.
    return bool(re.fullmatch(r"\w[\w .+=-]{0,39}(?<! )", unicodedata.normalize("NFC", name)))


def _name(name: str) -> str:
    if not is_name(name):
        raise Mistake(
            f"{quoted(name)} is not a valid name",
            "Start with a letter or digit; use up to 40 of those, spaces and . _ + - = signs.",
        )
    return name


def check_cmdline(cmdline: str) -> str:
    if odd := re.search(r"[^ -~]", cmdline):
        raise Mistake(
            f"a command line cannot hold the character U+{ord(odd[0]):04X}",
            "Write it on one line in plain ASCII, with spaces between the words.",
        )
    if cmdline.count('"') % 2:
        raise Mistake("a quote is left open, and would swallow the words after it", "Close it.")
    if len(cmdline) > MAX_CMDLINE:
        raise Mistake(f"a command line has at most {MAX_CMDLINE} characters", "Shorten it.")
    return cmdline.strip()


def _virt(value: object) -> str:
    word = re.sub("[ _]", "-", str(value).strip().lower())
    if word in _VIRT_ALIASES:
        return _VIRT_ALIASES[word]
    return choose(word, map(str, get_args(AskedVirt)), "virtualization type")


def _runtime(value: object) -> str:
    word = str(value).strip().lower()
    return "gvisor" if word == "runsc" else choose(word, get_args(Runtime), "runtime")


def _not_a_decimal(value: object) -> object:
    if isinstance(value, float):
        raise Mistake(
            "a bare number loses digits: 6.10 reads as 6.1",
            'Put the value in quotes, as in "6.10".',
        )
    return value


def _one_line(text: str) -> str:
    if not text.strip() or len(text) > 4096 or not text.isprintable():
        raise Mistake(f"{quoted(text)} is not a name or a path", "Write one line of plain text.")
    return text.strip()


def _memory(value: object) -> int:
    size = with_unit(parse_size, value)
    if not MIN_MEMORY <= size <= MAX_MEMORY:
        raise Mistake(
            f"{quoted(value)} is {format_size(size)}, outside the range"
            f" {format_size(MIN_MEMORY)} to {format_size(MAX_MEMORY)}",
            'Write a size with its unit, such as "512M" or "2G".',
        )
    return size


def _page_size(value: object) -> int | None:
    word = str(value).strip().lower()
    if word in ("true", "false"):
        return PAGE_SIZES[0] if word == "true" else None
    with contextlib.suppress(InputError):
        if (size := parse_size(value)) in PAGE_SIZES:
            return size
    hint = 'Write "2M" or "1G"; true is "2M", and false is ordinary memory.'
    raise Mistake(f"{quoted(value)} is not a size of huge page", hint)


def _hash_key(key: str) -> str:
    digits = key.strip().lower().replace(":", "")
    if not re.fullmatch("[0-9a-f]{80}", digits):
        hint = "Write 80 hexadecimal digits; the colons of `ethtool -x` may stay."
        raise Mistake(f"{quoted(key)} is not a key of 40 bytes", hint)
    return digits


def _machine(address: str) -> str:
    try:
        return read_ssh_address(address if "://" in address else f"ssh://{address}")
    except InputError as error:
        raise Mistake(error.message.rstrip("."), error.hint or "") from None


def _variable(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,127}", name):
        hint = "Use letters, digits and underscores, starting with a letter."
        raise Mistake(f"{quoted(name)} cannot name an environment variable", hint)
    if name.startswith("TB_") and name != "TB_WORK":  # with which an arm plants an effect
        raise Mistake("names that start with TB_ carry workload parameters", "Choose another name.")
    return name


def _secret_name(name: str) -> str:
    try:
        return _variable(name)
    except Mistake:  # its message would show what may be the secret itself
        hint = 'Give only the name, as in secrets = ["DB_PASSWORD"], and export its value.'
        raise Mistake("this cannot name a variable of your own", hint) from None


def _variable_value(value: object) -> object:
    if isinstance(value, str) and "\0" in value:
        raise Mistake("a variable cannot hold a NUL character", "Remove it.")
    return str(value).lower() if isinstance(value, int) else _not_a_decimal(value)


Name = Annotated[str, AfterValidator(_name)]
SecretName = Annotated[str, AfterValidator(_secret_name)]
ScaleName = Annotated[Scale, one_of(get_args(Scale), "scale")]
_Cmdline = Annotated[str, AfterValidator(check_cmdline)]
_Line = Annotated[str, AfterValidator(_one_line), BeforeValidator(_not_a_decimal)]
_Cpu = Annotated[CpuTable, BeforeValidator(split_cpu), AfterValidator(lambda cpu: merge_cpus(cpu))]
_Env = dict[
    Annotated[str, AfterValidator(_variable)],
    Annotated[str, Field(max_length=4096), BeforeValidator(_variable_value)],
]


class ArmTable(TomlTable):
    cmdline: _Cmdline = ""
    kernel: _Line | None = None
    virt: Annotated[AskedVirt, BeforeValidator(_virt)] = "auto"
    cpu: _Cpu = CpuTable()
    vcpus: Annotated[Count, Field(ge=1, le=1024)] | None = None
    threads: Annotated[Count, Field(ge=1, le=8)] | None = None
    memory: Annotated[int, BeforeValidator(_memory)] | None = None
    hugepages: Annotated[int | None, BeforeValidator(_page_size)] = None
    devices: Annotated[Devices, one_of(get_args(Devices), "kind of devices")] = "paravirtual"
    sysctl: Annotated[dict[str, str], Field(max_length=128), BeforeValidator(read_sysctls)] = {}
    env: Annotated[_Env, Field(max_length=128)] = {}
    setup: Shell | None = None
    image: _Line | None = None
    xen_cmdline: _Cmdline = ""
    host_cmdline: _Cmdline = ""
    host_kernel: _Line | None = None
    microcode: _Line | None = None
    hash_key: Annotated[str, AfterValidator(_hash_key)] | None = None
    machine: Annotated[_Line, AfterValidator(_machine)] | None = None
    copies: Annotated[Copies | None, BeforeValidator(read_copies)] = None
    neighbours: Annotated[Neighbours | None, BeforeValidator(read_neighbours)] = None
    switch: Annotated[Switch, one_of(get_args(Switch), "switch")] | None = None
    runtime: Annotated[Runtime, BeforeValidator(_runtime)] = "none"
    optional: bool = False
    scales: Annotated[tuple[ScaleName, ...], Field(min_length=1), OneOrMany] = get_args(Scale)

    @model_validator(mode="before")
    @classmethod
    def _name_was_not_split(cls, data: Any) -> Any:
        """TOML reads [arms.6.12] as an arm named 6 that holds a table named 12."""
        if isinstance(data, dict):
            for key, value in data.items():
                if key[:1].isdigit() and isinstance(value, dict):
                    hint = 'Put a name that has a dot in quotes: [arms."6.12"].'
                    raise Mistake("the dot splits this name in two", hint, key)
        return data

    def written(self) -> dict[str, Any]:
        """The keys that the plan gives, as fields of an Arm."""
        return {key: value for key, value in self if key in self.model_fields_set}
