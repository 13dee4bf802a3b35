"""An arm's fields. The switches are other views of its `cmdline` and its `cpu`."""

import contextlib
from collections.abc import Callable
from dataclasses import replace

from twinbench.build.kernel_sources import names_a_path
from twinbench.host.appliance import is_appliance
from twinbench.mitigations.switches import SWITCHES, Switch, read_request, read_requests
from twinbench.mitigations.words import split_words
from twinbench.plan.schema import Mistake
from twinbench.plan.sysctl import read_sysctls
from twinbench_tui.compose.choices import HostChoices
from twinbench_tui.compose.draft import DraftPart, Table
from twinbench_tui.compose.values import put, text_field, value_field
from twinbench_tui.widgets.form import Field

_HERE = {"on": "host: on", "off": "host: off", "not-affected": "not affected"}
_PARTS = ("spectre_v2_user", "spectre_bhi")  # the state of their file is not theirs
_SHORT = {"spec_store_bypass_disable": "spec_store_bypass"}


def arm_fields(
    part: DraftPart, choices: HostChoices, rename: Callable[[str], object]
) -> list[Field | str]:
    table, name = part.table, [part.name]

    def write_name(text: str) -> None:
        name[0] = text
        rename(text.strip())

    fields: list[Field | str] = [
        Field("name", "name", lambda: name[0], write_name),
        text_field(
            table,
            "cmdline",
            "Any words for the kernel. The switches below write here too.",
            "the kernel's defaults",
        ),
        text_field(
            table, "virt", "The types that this host can run.", "auto", ("", *choices.virts)
        ),
        replace(text_field(table, "kernel", "", "default", ("", *choices.kernels)), key="series"),
        _own_kernel(table),
        value_field(table, "vcpus", blank="what suits this host"),
        value_field(table, "memory", "Such as 512M or 2G.", "what the workloads need"),
        value_field(table, "threads", "vCPUs to a core.", "as the host's"),
        text_field(
            table, "hugepages", "The host's, for this arm's memory.", "none", ("", "2M", "1G")
        ),
        text_field(table, "devices", "Its disk and network card.", "paravirtual", ("", "emulated")),
        Field(
            "sysctl",
            "sysctl",
            lambda: _sysctls(table),
            lambda text: put(table, "sysctl", text.strip()),
            "Such as vm.swappiness=10, net.core.somaxconn=8192.",
            "the kernel's defaults",
        ),
        text_field(table, "machine", "ssh://HOST: this arm runs on that machine.", "the run's"),
    ]
    if choices.machines:
        saved = text_field(table, "machine", "", "the run's", ("", *choices.machines))
        fields.append(replace(saved, key="saved machine", label="saved machines"))
    if any(virt.startswith("xen") for virt in choices.virts) or "xen_cmdline" in table:
        fields.append(
            text_field(table, "xen_cmdline", "For Xen, such as xpti=false.", "Xen's defaults")
        )
    if is_appliance() or choices.machines or "microcode" in table:
        about = "The host's, which reboots to load it: firmware, debian, or the path of a file."
        fields.append(text_field(table, "microcode", about, "debian"))
    cpu_help = "A model and features, such as Skylake-Server,+pcid,-smap."
    return [
        *fields,
        "Mitigations",
        *(_switch(table, switch, choices) for switch in SWITCHES.values()),
        "CPU features",
        Field(
            "cpu",
            "cpu",
            lambda: _cpu(table),
            lambda text: put(table, "cpu", text.strip()),
            cpu_help,
            "as the host's",
        ),
        *(_feature(table, feature) for feature in choices.features),
        text_field(table, "runtime", "Of its containers.", "none", ("", "crun", "gvisor")),
        "On the host",
        value_field(table, "copies", "Guests that work at once: a number, or fill.", "one"),
        _neighbours(table),
        text_field(table, "switch", "To the driver.", "the usual", ("", "bridge", "ovs")),
    ]


def _neighbours(table: Table) -> Field:
    """A table's other keys stay, as long as its workload does."""
    written = table.get("neighbours", "")
    first = str(
        written.get("name", written.get("path", "")) if isinstance(written, dict) else written
    )

    def read() -> str:
        now = table.get("neighbours", "")
        return first if isinstance(now, dict) else str(now)

    def write(text: str) -> None:
        put(table, "neighbours", written if text.strip() == first else text.strip())

    about = "A workload that other guests run meanwhile, on the rest of the host."
    return Field("neighbours", "neighbours", read, write, about, "none")


def _own_kernel(table: Table) -> Field:
    def read() -> str:
        kernel = str(table.get("kernel", "default"))
        return kernel if names_a_path(kernel) else ""

    about = "A .deb, a folder of them, or a build tree."
    return replace(text_field(table, "kernel", about, "none"), label="own kernel", read=read)


def _switch(table: Table, switch: Switch, choices: HostChoices) -> Field:
    """A bare word, such as nopcid, is either given or not."""
    bare = switch.name.startswith("no")

    def read() -> str:
        request = read_requests(table.get("cmdline", "")).get(switch.name)
        if request is None:
            return ""
        return "given" if bare and "=" not in request.text else request.value

    def write(value: str) -> None:
        words = [
            word.text
            for word in split_words(table.get("cmdline", ""))
            if not (request := read_request(word)) or request.switch is not switch
        ]
        if value:
            words.append(switch.name if value == "given" else f"{switch.name}={value}")
        put(table, "cmdline", " ".join(words))

    notes = [
        f"Since Linux {switch.since}." * bool(switch.since),
        f"Needs {switch.needs}." * bool(switch.needs),
    ]
    return Field(
        f"switch {switch.name}",
        _SHORT.get(switch.name, switch.name),
        read,
        write,
        help=" ".join(filter(None, notes)),
        blank="default",
        choices=("", *["given"] * bare, *sorted(switch.values, key=lambda value: value == "auto")),
        remark=""
        if switch.name in _PARTS or "machine" in table  # the states are those of this host
        else _HERE.get(choices.mitigations.get(switch.file, ""), ""),
    )


def _sysctls(table: Table) -> str:
    written = table.get("sysctl", "")
    with contextlib.suppress(Mistake):
        if not isinstance(written, str):
            return ", ".join(f"{name}={value}" for name, value in read_sysctls(written).items())
    return str(written)


def _cpu(table: Table) -> str:
    cpu = table.get("cpu", "")
    if isinstance(cpu, str):
        return cpu
    words = [cpu.get("model", "")]
    for sign, key in (("+", "add"), ("-", "mask")):
        names = cpu.get(key, [])
        words += [sign + name for name in ([names] if isinstance(names, str) else names)]
    return ",".join(filter(None, words))


def _feature(table: Table, feature: str) -> Field:
    def words() -> list[str]:
        return [word.strip() for word in _cpu(table).split(",") if word.strip()]

    def write(value: str) -> None:
        others = [word for word in words() if word[1:] != feature]
        put(table, "cpu", ",".join([*others, f"-{feature}"] if value else others))

    def read() -> str:
        return "masked" if f"-{feature}" in words() else ""

    return Field(f"feature {feature}", feature, read, write, blank="kept", choices=("", "masked"))
