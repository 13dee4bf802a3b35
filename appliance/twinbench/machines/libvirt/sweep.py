"""Removing what a runner made, also after it was killed.

Auto-destroy covers neither disks nor bridges, and Xen's driver lacks it. So a shell waits on a pipe
from the runner, and runs this module when the pipe closes.
"""

import contextlib
import subprocess
import sys
import threading
from collections.abc import Iterator

import libvirt

from twinbench.errors import HostError
from twinbench.machines.libvirt.connection import connect_patiently
from twinbench.machines.libvirt.ovs import stop_on_appliance
from twinbench.machines.libvirt.resources import find_resources
from twinbench.machines.libvirt.volumes import Pool, pool_folder


def sweep(connection: libvirt.virConnect, pool: Pool, prefix: str) -> None:
    """Try to remove every guest, bridge and volume whose name starts with `prefix`."""
    ours = [each for each in find_resources(connection, pool) if each.name.startswith(prefix)]
    for each in ours:
        each.try_to_remove()
    if failures := [each.problem for each in ours if each.problem]:
        raise HostError(
            f"Some of the run's guests or disks could not be removed: {'; '.join(failures)}",
            "See what is left with `twinbench clean`.",
        )
    stop_on_appliance()  # a runner may have died between starting it and making a bridge


@contextlib.contextmanager
def swept_at_exit(connection: libvirt.virConnect, uri: str, prefix: str) -> Iterator[None]:
    """On a connection of its own, so that it also works after the runner's has broken."""
    command = [sys.executable, "-P", "-m", __name__, uri, prefix]
    sweeper = subprocess.Popen(
        ["sh", "-c", 'read -r _; exec "$@"', "twinbench-sweeper", *command],
        stdin=subprocess.PIPE,
        start_new_session=True,
    )
    try:
        yield
    finally:
        if connection.isAlive():
            sweeper.communicate()
        else:  # it waits for the daemon, and a run that is told to stop should not
            threading.Thread(target=sweeper.communicate, daemon=True).start()


if __name__ == "__main__":
    uri, prefix = sys.argv[1:]
    with connect_patiently(uri) as connection:
        sweep(connection, Pool(connection, pool_folder(uri)), prefix)
