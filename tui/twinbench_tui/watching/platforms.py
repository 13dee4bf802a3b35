"""A machine that is reached by SSH, in a few words."""

from twinbench.machines.address import name_machine
from twinbench.model.host import MachineSetup


def describe_machine(machine: MachineSetup) -> str:
    """By its address, since copies of one image all have the same host name."""
    platform = machine.platform
    parts = name_machine(machine.uri), platform.instance_type, platform.hypervisor or "bare metal"
    return ", ".join(filter(None, parts))
