"""Some distributions package libvirt's storage driver apart, and every guest's disks need it."""

import libvirt

from twinbench.machines.libvirt.connection import explained


def check_storage(connection: libvirt.virConnect) -> None:
    with explained("reach its storage driver", "Install that driver, and start its daemon."):
        connection.numOfStoragePools()
