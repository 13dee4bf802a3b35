"""Whether libvirt knows the CPU features that an arm names. It has no list of them to give."""

import libvirt

from twinbench.build.for_plan import blamed_on
from twinbench.errors import InputError
from twinbench.machines.libvirt.domain_xml import cpu_xml
from twinbench.machines.libvirt.xml import to_text
from twinbench.plan.model import Cpu, Plan


def check_cpu_features(connection: libvirt.virConnect, plan: Plan) -> None:
    for arm in plan.arms if connection.getType() == "QEMU" else ():
        with blamed_on(plan, arm, "cpu"):
            for feature in (*arm.cpu.add, *arm.cpu.mask):
                _check(connection, feature)


def _check(connection: libvirt.virConnect, feature: str) -> None:
    try:
        connection.compareCPU(to_text(cpu_xml(Cpu(model="qemu64", mask=(feature,)))))
    except libvirt.libvirtError as error:
        raise InputError(
            f"libvirt knows no CPU feature {feature}",
            "Use QEMU's names, such as pcid, invpcid, spec-ctrl, ssbd or md-clear.",
        ) from error
