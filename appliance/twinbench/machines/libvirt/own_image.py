"""An arm that boots the operator's own cloud-init image, through its own boot loader."""

import tempfile
from dataclasses import replace
from pathlib import Path

from twinbench.build.own_image import write_adoption_seed
from twinbench.errors import MachineError
from twinbench.machines.libvirt.domain_xml import Disk, DomainSpec
from twinbench.machines.libvirt.guest import Guest, kernel_cmdline

_ADOPTED = "twinbench: image adopted"


class OwnImageGuest(Guest):
    """One boot with a seed writes the agent's unit and the command line into a layer of this run.

    Every round then boots a throw-away layer over that one.
    """

    boot_seconds = 200

    def prepare(self) -> None:
        context = self.context
        assert self.arm.image
        folder = context.files.own_images[self.arm.image]
        original = context.pool.upload(folder / "disk.qcow2", f"own-{folder.name}.qcow2")
        self._adopted = context.pool.create_overlay(f"{self.context.new_name()}.qcow2", original)
        with tempfile.TemporaryDirectory(prefix="twinbench-") as work:
            seed = Path(work, "seed.iso")
            write_adoption_seed(seed, kernel_cmdline("ttyS0", self.arm.cmdline))
            seed_volume = context.pool.upload(seed, f"{self.context.new_name()}.iso")
        disks = (Disk(self._adopted, "overlay"), Disk(context.payload()), Disk(seed_volume))
        try:
            # With no network card, cloud-init has no metadata service to look for.
            self._launch(replace(self._describe(disks, None), cards=()))
            self.set_paused(False)
            self.agent.wait_for_end(self._boot_timeout(), "while cloud-init set it up")
            if _ADOPTED not in self.console.text():
                raise self.agent.failure("could not be set up by cloud-init")
        except MachineError as error:
            error.hint = (
                "The image needs BIOS boot by GRUB, cloud-init with NoCloud, systemd and python3."
            )
            raise
        finally:
            self.stop()

    def _machine(self) -> DomainSpec:
        disks = (
            self._root_disk(self._adopted),
            Disk(self.context.payload()),
            *self._further_disks(),
        )
        return self._describe(disks, None)
