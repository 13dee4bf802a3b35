"""What a machine says of itself, read as this one's own /proc and /sys are."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field

from twinbench.errors import SshError, TwinbenchError
from twinbench.host.facts import available_memory, efficiency_cpus, online_cpus, read_facts
from twinbench.host.kernel_files import CPUS, read_cpu_list, read_number
from twinbench.host.noise import find_noise, find_power_saving
from twinbench.host.processor import read_processor
from twinbench.machines.ssh.control import Control
from twinbench.model.host import HostFacts, Survey
from twinbench.model.placement import Core
from twinbench.model.platform import EMULATOR, NetworkCard, Platform
from twinbench.plan.ssh_address import name_machine
from twinbench.text import one_line, printable

_HYPERVISORS = {
    "VMwareVMware": "VMware",
    "Microsoft Hv": "Hyper-V",
    "KVMKVMKVM": "KVM",
    "XenVMMXenVMM": "Xen",
    "TCGTCGTCGTCG": EMULATOR,
    "VBoxVBoxVBox": "VirtualBox",
    "bhyve bhyve": "bhyve",
}
_EMULATED = "is a QEMU machine without KVM."
_Line = Annotated[str, AfterValidator(lambda text: one_line(text[:500]))]
_FileName = Annotated[str, Field(pattern=r"^(proc|sys)(/[\w-]+)+$", max_length=200)]


class Description(BaseModel):
    files: dict[_FileName, Annotated[str, AfterValidator(printable)]]
    system: _Line
    hypervisors: list[str]  # CPUID's signatures
    xen_type: _Line
    dmi: tuple[_Line, _Line]  # its maker and its model
    loader: _Line
    why_no_boot: tuple[_Line, _Line] | None
    secure_boot: bool
    selinux: bool
    cards: tuple[NetworkCard, ...]
    folder: _Line
    file_system: _Line
    free_disk: int
    free_boot: int
    can_pause: bool
    can_limit_memory: bool


def survey_machine(uri: str) -> Survey:
    with Control(uri) as control:
        return read_description(uri, control.ask("describe_usual", Description))


def read_description(uri: str, said: Description) -> Survey:
    with tempfile.TemporaryDirectory(prefix="twinbench-") as name:
        try:
            for path, text in said.files.items():
                Path(name, path).parent.mkdir(parents=True, exist_ok=True)
                Path(name, path).write_text(text)
            return _survey(uri, said, Path(name))
        except (OSError, ValueError, TwinbenchError) as error:
            problem = f"What {name_machine(uri)} has in /proc and /sys cannot be read."
            raise SshError(problem, "Check that both are mounted.", may_pass=False) from error


def _survey(uri: str, said: Description, root: Path) -> Survey:
    facts, (maker, model), name = read_facts(root), said.dmi, name_machine(uri)
    platform = Platform(
        **said.model_dump(include=set(Platform.model_fields)),
        hypervisor=_name_hypervisor(said, facts),
        product=f"{maker} {model}".strip() or None,
        instance_type=model if maker == "Amazon EC2" and re.match(r"[\w-]+\.\w", model) else None,
        processor=read_processor(root),
        boot_loader=None if said.why_no_boot else said.loader,
    )
    why_not = said.why_no_boot
    if facts.boot_id == read_facts().boot_id:
        why_not = "is the machine that twinbench runs on", "Run twinbench on another."
    return Survey(
        uri=uri,
        hostname=facts.hostname or name,
        cpu_model=facts.cpu_model or "unknown",
        accelerator="ssh",
        why_no_kvm=f"{name} {_EMULATED}" if platform.hypervisor == EMULATOR else None,
        is_guest=bool(facts.virtualized),
        virts=(),
        cores=tuple(_list_cores(root)),
        free_memory=available_memory(root),
        versions={},
        why_no_reboots=why_not and (f"{name} {why_not[0]}", why_not[1]),
        remote=True,
        facts=facts,
        power_saving=find_power_saving(root),
        platform=platform,
        noise=tuple(each for each in find_noise(root) if each.name != "virtual machine"),
    )


def _name_hypervisor(said: Description, facts: HostFacts) -> str | None:
    if said.xen_type:
        return f"Xen {said.xen_type}" if facts.virtualized else "Xen (dom0)"
    names = (_HYPERVISORS[each] for each in said.hypervisors if each in _HYPERVISORS)
    return next(names, "unknown") if facts.virtualized else None


def _list_cores(root: Path) -> Iterator[Core]:
    lists = (root / "sys/devices/system/node").glob("node*/cpulist")
    nodes = {cpu: int(file.parent.name[4:]) for file in lists for cpu in read_cpu_list(file)}
    online, small = online_cpus(root), efficiency_cpus(root)
    for cpu in sorted(online):
        folder = root / CPUS / f"cpu{cpu}"
        siblings = sorted({cpu} | online & read_cpu_list(folder / "topology/thread_siblings_list"))
        if cpu == siblings[0]:
            cache = read_number(folder / "cache/index3/id") or 0
            yield Core(tuple(siblings), nodes.get(cpu, 0), cpu in small, cache)
