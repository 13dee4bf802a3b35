"""Whether libvirt knows the CPU that an arm names."""

import libvirt

from twinbench.build.for_plan import blamed_on
from twinbench.errors import InputError
from twinbench.machines.libvirt.connection import explained
from twinbench.machines.libvirt.domain_xml import cpu_xml
from twinbench.machines.libvirt.xml import to_text
from twinbench.plan.model import Cpu, Plan
from twinbench.text import point_to


def check_cpu_names(connection: libvirt.virConnect, plan: Plan) -> None:
    for arm in plan.arms:
        with blamed_on(plan, arm, "cpu"):
            _check(connection, arm.cpu)


def _check(connection: libvirt.virConnect, cpu: Cpu) -> None:
    if cpu == Cpu() or connection.getType() != "QEMU":
        return
    with explained("list CPU models"):
        models = connection.getCPUModelNames("x86_64")
    if cpu.model and cpu.model not in models:
        raise InputError(
            f"libvirt knows no CPU model {cpu.model}",
            f"{point_to(cpu.model, models)}`virsh cpu-models x86_64` lists the models.",
        )
    for feature in (*cpu.add, *cpu.mask):
        try:
            connection.compareCPU(to_text(cpu_xml(Cpu(model="qemu64", mask=(feature,)))))
        except libvirt.libvirtError as error:
            raise InputError(
                f"libvirt knows no CPU feature {feature}",
                "Use QEMU's names, such as pcid, invpcid, spec-ctrl, ssbd or md-clear.",
            ) from error
