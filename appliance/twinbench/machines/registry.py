"""The back end for an address, by its scheme. Each is imported only when it is wanted."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from twinbench.errors import HostError

if TYPE_CHECKING:
    from twinbench.machines.protocols import Backend, Planner
    from twinbench.model.host import Survey


def _open_libvirt(uri: str | None) -> Backend:
    try:
        from twinbench.machines.libvirt.backend import LibvirtBackend
    except ImportError as error:  # a host that only reads results can do without
        if error.name not in ("libvirt", "libvirtmod"):
            raise
        raise HostError(
            f"libvirt's Python binding cannot be loaded: {error}.",
            "Install libvirt's library and headers, Python's headers, pkg-config and a C compiler. "
            "Then, in twinbench's environment: pip install --force-reinstall libvirt-python",
        ) from error
    return LibvirtBackend(uri)


def _open_ssh(uri: str | None) -> Backend:
    from twinbench.machines.ssh.backend import SshBackend

    return SshBackend(str(uri))


BACKENDS: dict[str, Callable[[str | None], Backend]] = {
    "qemu": _open_libvirt,
    "xen": _open_libvirt,
    "ssh": _open_ssh,
}


def scheme_of(uri: str) -> str:
    return uri.partition(":")[0].partition("+")[0]


def open_backend(uri: str | None) -> Backend:
    """With no address, that of this machine. It connects to nothing yet."""
    return BACKENDS[scheme_of(uri or "qemu")](uri)


def open_saved(survey: Survey) -> Planner:
    from twinbench.machines.libvirt.saved import SavedHost
    from twinbench.machines.ssh.backend import SavedMachine

    return SavedMachine(survey) if survey.platform else SavedHost(survey)
