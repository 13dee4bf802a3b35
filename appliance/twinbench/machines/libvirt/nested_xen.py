"""An arm that brings its own Xen: a libvirt guest boots Xen, whose dom0 starts the arm's domain."""

import json
import logging
from dataclasses import replace
from string import ascii_lowercase

from twinbench.errors import RefusedError
from twinbench.machines.agent_client import AgentRefusedError, Done
from twinbench.machines.libvirt.domain_xml import (
    EMULATED_CARD,
    XEN_DISKS,
    DirectBoot,
    DomainSpec,
    Module,
)
from twinbench.machines.libvirt.guest import Guest, arm_words, kernel_cmdline
from twinbench.machines.libvirt.memory import DOM0_MIB, outer_memory
from twinbench.mitigations.observation import Observation, XenHost

log = logging.getLogger(__name__)

_DOM0_WORDS = "mitigations=off"  # like the driver, it is the same for all arms and should be quick
_SCRIPTS = "/run/payload/boot/xen"


class NestedXenGuest(Guest):
    """dom0 has the outer machine's first vCPU to itself, and sleeps unless the domain does I/O."""

    boot_seconds = 120

    def finish_boot(self) -> Observation:
        timeout = self._boot_timeout()
        self.set_paused(False)
        self.agent.wait_for_greeting(timeout)
        log.debug("%s: dom0 is up", self.arm.name)
        try:
            xen = self.agent.call("observe_xen", XenHost, timeout)
            log.debug("%s: Xen's daemons are up", self.arm.name)
            uplink = _uplink(self.allocation.cards[0].mac) if self.allocation.cards else None
            self.agent.call("start_domain", Done, timeout, config=self._config(), uplink=uplink)
        except AgentRefusedError as error:
            raise self.agent.failure(f"could not start its Xen domain: {error.message}") from error
        log.debug("%s: its domain has started", self.arm.name)
        self.agent.relay(timeout)
        return self._settle().changed(xen=xen)

    def read_waits(self) -> list[float]:
        return super().read_waits()[1:]

    def read_dom0(self) -> list[float]:
        return self._domain.read_busy(0) if self._domain else []

    def _machine(self) -> DomainSpec:
        context = self.context
        kernel = context.kernel_file(None, context.kernel_image(None, unpacked=True))
        initramfs = context.kernel_file(None, "initramfs")
        if " " in kernel:
            raise RefusedError(
                f"QEMU cannot load Xen's dom0 from a path with a space: {context.pool.folder}",
                "Point TWINBENCH_CACHE at a folder without one.",
            )
        xen_words = (
            "console=com1 com1=115200,8n1 loglvl=all conring_size=64k no_timer_check "
            "bootscrub=off "  # its memory is new, and scrubbing would run on into the trials
            f"dom0_mem={DOM0_MIB}M,max:{DOM0_MIB}M dom0_max_vcpus=1 dom0_vcpus_pin"
        )
        boot = DirectBoot(
            context.image_file("xen"), initramfs, f"{xen_words} {self.arm.xen_cmdline}".strip()
        )
        # dom0's disks, then the arm's, which dom0 passes on as they are.
        disks = (
            *self._lean_disks(None),
            *self._lean_disks(self.arm.kernel),
            *self._further_disks(),
        )
        return replace(
            # What the domain gets emulated, the outer machine does not.
            self._describe(tuple(disk._replace(emulated=False) for disk in disks), boot),
            emulated_cards=False,
            queues=1,
            modules=(Module(kernel, kernel_cmdline("hvc0", _DOM0_WORDS)), Module(initramfs)),
            virt=context.host.accelerator,
            vcpus=len(self._host_cpus()),
            memory=outer_memory(context.arms),
            cards=tuple(replace(card, mac=_uplink(card.mac)) for card in self.allocation.cards),
        )

    def _host_cpus(self) -> tuple[int, ...]:
        most = max(arm.vcpus or 1 for arm in self.context.arms if arm.virt.startswith("xen"))
        placement = self.context.host.placement
        return placement.helpers[-1], *placement.cpus_for(self.arm.changed(vcpus=most))

    def _config(self) -> str:
        """For xl. Every type gets the same disks and the same network card, unless it asks."""
        arm = self.arm
        assert arm.vcpus and arm.memory
        image = self.context.kernel_image(arm.kernel, unpacked=arm.virt != "xen-hvm")
        emulated = arm.devices == "emulated"
        access = ["rw", *["ro"] * (2 + len(self.context.files.containers))]
        access += ["rw"] * bool(self.allocation.disk)
        names = ("hda" if emulated and x == XEN_DISKS[0] else f"xvd{x}" for x in XEN_DISKS)
        disks = zip(names, ascii_lowercase[3:], access, strict=False)
        card_type = f"ioemu,model={EMULATED_CARD}" if emulated else "vif"
        settings: dict[str, object] = {
            "name": "arm",
            "type": arm.virt.removeprefix("xen-"),
            "kernel": f"/run/{image}",
            "ramdisk": "/run/initramfs",
            "cmdline": kernel_cmdline("hvc0", arm_words(arm)),
            "memory": arm.memory >> 20,
            "vcpus": arm.vcpus,
            "cpus": [str(vcpu + 1) for vcpu in range(arm.vcpus)],
            "disk": [
                f"vdev={inner},access={mode},script={_SCRIPTS}/attach-disk,target=/dev/vd{outer}"
                for inner, outer, mode in disks
            ],
            "vif": [
                f"type={card_type},mac={card.mac},script={_SCRIPTS}/attach-link"
                for card in self.allocation.cards
            ],
            "on_reboot": "destroy",
        }
        if arm.virt == "xen-hvm":
            settings |= {"vga": "none", "vnc": 0, "nographic": 1}
        return "".join(
            f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in settings.items()
        )


def _uplink(mac: str) -> str:
    """The domain takes the link's own address, so dom0's card needs another."""
    return f"{mac[:-2]}fe"
