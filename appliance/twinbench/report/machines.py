"""Machines that are reached by SSH, in words."""

from collections.abc import Sequence

from twinbench.analysis.result import Result
from twinbench.model.host import HostSetup, MachineSetup
from twinbench.model.usage import Level
from twinbench.plan.model import Arm
from twinbench.plan.ssh_address import name_machine
from twinbench.text import list_words

STEAL = "steal in trials"


def name_platform(machine: MachineSetup) -> str:
    """KVM, m7i.large."""
    platform = machine.platform
    kind = platform.instance_type or platform.product
    return ", ".join(filter(None, (platform.hypervisor or "bare metal", kind)))


def name_runtime(host: HostSetup) -> str:
    """What its arms run on."""
    return "; ".join(dict.fromkeys(map(name_platform, host.machines))) or host.accelerator


def introduce(machine: MachineSetup) -> str:
    about = name_platform(machine), machine.platform.system, machine.facts.cpu_model
    return f"{name_machine(machine.uri)}: {'; '.join(filter(None, about))}"


def word_speeds(host: HostSetup, arms: Sequence[Arm]) -> str:
    speeds = map(host.link_speed, arms)
    return list_words(_format_rate(speed) if speed else "speed unknown" for speed in speeds)


def list_usage(result: Result, arms: Sequence[Arm]) -> dict[str, str]:
    """What the trials of these arms saw, as the terms of a list of facts."""
    host, usage, terms = result.spec.measured.host, result.usage_of(arms), {}
    machine = host.machine_for(arms[0]) if arms else None
    if usage.steal.peak:
        terms[STEAL] = _word_shares(usage.steal)
    elif usage.steal.trials and machine and machine.platform.hypervisor:
        terms[STEAL] = "none reported; not every hypervisor reports it"
    if host.driver:
        terms["link"] = word_speeds(host, arms)
        rate, load = usage.link_rate, usage.link_load
        if rate.mean is not None and rate.peak is not None:
            used = f"{_format_rate(rate.mean)} on average, at most {_format_rate(rate.peak)}"
            share = f" ({load.peak:.0%} of its speed)" if load.peak is not None else ""
            terms["link use in trials"] = used + share
    return terms


def _word_shares(level: Level) -> str:
    return f"{level.mean:.1%} on average, at most {level.peak:.1%}"


def _format_rate(megabits: float) -> str:
    return f"{megabits / 1000:.3g} Gbit/s" if megabits >= 999.5 else f"{megabits:.3g} Mbit/s"
