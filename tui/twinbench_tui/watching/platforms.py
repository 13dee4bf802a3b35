"""A machine that is reached by SSH, in a few words."""

from twinbench.model.host import MachineSetup
from twinbench.plan.ssh_address import name_machine


def describe_machine(machine: MachineSetup) -> str:
    """By its address, since copies of one image all have the same host name."""
    platform = machine.platform
    parts = name_machine(machine.uri), platform.instance_type, platform.hypervisor or "bare metal"
    return ", ".join(filter(None, parts))
