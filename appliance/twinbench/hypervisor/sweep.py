"""Removing what a runner made, also after it was killed.

Auto-destroy covers neither disks nor bridges, and Xen's driver lacks it. So a shell waits on a pipe
from the runner, and runs this module when the pipe closes.
"""

import contextlib
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial

import libvirt

from twinbench.errors import HypervisorError
from twinbench.hypervisor.connection import connect, explained
from twinbench.hypervisor.domain_xml import NAMESPACE
from twinbench.hypervisor.volumes import Pool, pool_folder


def sweep(connection: libvirt.virConnect, pool: Pool, prefix: str) -> None:
    """Try to remove every guest, bridge and volume whose name starts with `prefix`."""
    with explained("list what is left of the run"):
        domains = [each for each in connection.listAllDomains() if each.name().startswith(prefix)]
        removals: list[Callable[[], object]] = [each.destroy for each in domains if _is_ours(each)]
    with contextlib.suppress(libvirt.libvirtError):  # no network driver, so no bridges
        networks = connection.listAllNetworks()
        removals += [each.destroy for each in networks if each.name().startswith(prefix)]
    removals += [partial(pool.delete, name) for name in pool.names() if name.startswith(prefix)]
    failures = []
    for remove in removals:
        try:
            remove()
        except libvirt.libvirtError as error:
            gone = (libvirt.VIR_ERR_NO_DOMAIN, libvirt.VIR_ERR_OPERATION_INVALID)
            if error.get_error_code() not in gone:
                failures.append(str(error))
        except HypervisorError as error:
            failures.append(error.message)
    if failures:
        raise HypervisorError(
            f"Some of the run's guests or disks could not be removed: {'; '.join(failures)}",
            f"Remove those named {prefix}* with virsh.",
        )


@contextlib.contextmanager
def swept_at_exit(uri: str, prefix: str) -> Iterator[None]:
    """On a connection of its own, so that it also works after the runner's has broken."""
    command = [sys.executable, "-P", "-m", __name__, uri, prefix]
    with subprocess.Popen(
        ["sh", "-c", 'read -r _; exec "$@"', "twinbench-sweeper", *command],
        stdin=subprocess.PIPE,
        start_new_session=True,
    ):
        yield


def _is_ours(domain: libvirt.virDomain) -> bool:
    try:
        return NAMESPACE in domain.XMLDesc()
    except libvirt.libvirtError:
        return False


def _main(uri: str, prefix: str) -> None:
    with connect(uri) as connection:
        sweep(connection, Pool(connection, pool_folder(uri)), prefix)


if __name__ == "__main__":
    _main(*sys.argv[1:])
