"""What this host can really do, to choose from."""

import contextlib
from dataclasses import dataclass
from typing import get_args

from twinbench.build.definition import smallest_definition
from twinbench.build.image import find_image
from twinbench.build.kernel_sources import image_kernels
from twinbench.errors import TwinbenchError
from twinbench.host.facts import read_cpu_flags, read_vulnerabilities
from twinbench.machines.address import is_ssh
from twinbench.mitigations.states import State, describe
from twinbench.plan.model import AskedVirt
from twinbench.service.proposing import survey_this_host
from twinbench.service.saved_machines import list_machines
from twinbench.workloads.catalog import find_folders, load_listed
from twinbench.workloads.definition import Definition

# libvirt's name -> the flags in /proc/cpuinfo that show it.
_FEATURES = {
    "pcid": {"pcid"},
    "invpcid": {"invpcid"},
    "spec-ctrl": {"ibrs"},
    "ssbd": {"ssbd"},
    "md-clear": {"md_clear"},
    "smep": {"smep"},
    "smap": {"smap"},
    "aes": {"aes"},
    "avx2": {"avx2"},
}
_EMULATED = ("smep", "smap", "aes")  # whatever the host has


@dataclass(frozen=True)
class HostChoices:
    virts: tuple[str, ...]
    kernels: tuple[str, ...]
    features: tuple[str, ...]  # that a guest has, and so can do without
    mitigations: dict[str, State]  # of the host, by sysfs file; none under emulation
    workloads: dict[str, Definition]
    machines: tuple[str, ...]  # the saved ones that an arm can name


def read_choices() -> HostChoices:
    """For a worker's thread. Without libvirt a plan can still be written, for another host."""
    virts: tuple[str, ...] = ()
    emulated = False
    with contextlib.suppress(TwinbenchError):
        host = survey_this_host()
        virts, emulated = host.virts, host.accelerator == "qemu"
    flags = read_cpu_flags()
    features = tuple(name for name, shown in _FEATURES.items() if shown & flags)
    states = {name: each.state for name, each in describe(read_vulnerabilities()).items()}
    workloads = {}
    for name, folder in find_folders().items():
        with contextlib.suppress(TwinbenchError):  # a plan that names it is told what is wrong
            workloads[name] = load_listed(folder)
    return HostChoices(
        virts=tuple(virt for virt in virts if virt in get_args(AskedVirt)),
        kernels=_kernels(),
        features=_EMULATED if emulated else features,
        mitigations={} if emulated else states,
        workloads=workloads,
        machines=tuple(filter(is_ssh, list_machines())),
    )


def _kernels() -> tuple[str, ...]:
    with contextlib.suppress(TwinbenchError):
        if image := find_image(smallest_definition({"base"})):
            return (*(names[0] for names in image_kernels(image).values()), "newest")
    return ("newest",)
