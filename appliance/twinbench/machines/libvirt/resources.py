"""Telling what twinbench made on a libvirt host from all else, and whether a runner still uses it.

What lasts only as long as one runner is named tb-RUN-MACHINERUNNER-WHAT.
"""

import contextlib
import hashlib
import logging
import re
import secrets
import socket
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Literal

import libvirt

from twinbench.errors import HostError
from twinbench.host.appliance import BUILT_IN
from twinbench.host.kernel_files import read_text
from twinbench.machines.address import is_local
from twinbench.machines.libvirt.connection import explained
from twinbench.machines.libvirt.domain_xml import NAMESPACE
from twinbench.machines.libvirt.ovs_bridges import find_bridges, remove_bridge
from twinbench.machines.libvirt.volumes import RECEIPT, Pool
from twinbench.machines.protocols import Resource, Upload

log = logging.getLogger(__name__)

_NAME = re.compile(r"(?P<prefix>tb-(?P<run>.+)-(?P<machine>[0-9a-f]{6})[0-9a-f]{4}-)[^-]+")
_BRIDGE = re.compile(r"<bridge name=.tb[0-9a-f]{10}\b")
_GONE = (libvirt.VIR_ERR_NO_DOMAIN, libvirt.VIR_ERR_NO_NETWORK, libvirt.VIR_ERR_OPERATION_INVALID)


# As build.boot_files and own_image name them.
_UPLOAD = re.compile(r"(?:(?:image|kernel)-([0-9a-f]{16})-.+|own-([0-9a-f-]{16,})\.qcow2.*)")


def this_machine() -> str:
    identity = f"{socket.gethostname()} {read_text(Path('/etc/machine-id'))}"
    return hashlib.sha256(identity.encode()).hexdigest()[:6]


@contextlib.contextmanager
def claim_prefix(run: str) -> Iterator[str]:
    """A new one for each runner, so that a killed runner's sweeper cannot touch its successor's.

    The claim is an abstract socket: every user can see it, and it vanishes with its process.
    """
    prefix = f"tb-{run}-{this_machine()}{secrets.token_hex(2)}-"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as claim:
        claim.bind(f"\0{prefix}")
        yield prefix


def _find_claim(prefix: str, machine: str) -> Literal["live", "elsewhere"] | None:
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as probe:
        if probe.connect_ex(f"\0{prefix}"[:108]) == 0:
            return "live"
    return None if machine == this_machine() else "elsewhere"


def run_of(name: str) -> str | None:
    match = _NAME.fullmatch(name)
    return match["run"] if match else None


def find_resources(connection: libvirt.virConnect, pool: Pool) -> list[Resource]:
    """In an order in which they can be removed. A name alone makes no guest or network ours."""
    found: list[Resource] = []

    def add(kind: str, name: str, remove: Callable[[], None]) -> None:
        if match := _NAME.fullmatch(name):
            size = pool.size(name) if kind == "volume" else 0
            claim = _find_claim(match["prefix"], match["machine"])
            found.append(Resource(kind, name, size, remove, run=match["run"], claim=claim))

    with explained("list its guests"):
        domains = connection.listAllDomains(libvirt.VIR_CONNECT_LIST_DOMAINS_TRANSIENT)
        here = is_local(connection.getURI())
    for domain in domains:
        with contextlib.suppress(libvirt.libvirtError):  # it has just ended
            if _NAME.fullmatch(domain.name()) and NAMESPACE in domain.XMLDesc():
                add("guest", domain.name(), partial(_destroy, domain))
    networks = []
    with contextlib.suppress(libvirt.libvirtError):  # no network driver, so no bridges
        networks = connection.listAllNetworks(libvirt.VIR_CONNECT_LIST_NETWORKS_TRANSIENT)
    for network in networks:
        with contextlib.suppress(libvirt.libvirtError):
            if _BRIDGE.search(network.XMLDesc()):
                add("network", network.name(), partial(_destroy, network))
    for name in _list_bridges() if here else ():
        add("bridge", name, partial(remove_bridge, name))
    for name in sorted(pool.names()):
        add("volume", name, partial(pool.delete, name))
    return found


def find_left_bridges() -> tuple[str, ...]:
    """Those in this host's Open vSwitch that no runner uses. Nothing else outlasts a reboot."""
    ours = filter(None, map(_NAME.fullmatch, _list_bridges()))
    return tuple(x[0] for x in ours if not _find_claim(x["prefix"], x["machine"]))


def _list_bridges() -> list[str]:
    """A broken Open vSwitch must not stop runs that do without it, nor the rest of a sweep."""
    try:
        return sorted(find_bridges())
    except HostError as error:
        log.warning("%s", error.message)
        return []


def find_uploads(pool: Pool) -> Iterator[Upload]:
    """Without those that the appliance carries."""
    names = set(pool.names())
    for name in sorted({name.removesuffix(RECEIPT) for name in names}):
        if (match := _UPLOAD.fullmatch(name)) and not (BUILT_IN / "pool" / name).exists():
            remove, whole = partial(pool.delete_upload, name), {name, f"{name}{RECEIPT}"} <= names
            digest = match[1] or match[2]
            yield Upload("volume", name, pool.size(name), remove, digest=digest, whole=whole)


def _destroy(thing: libvirt.virDomain | libvirt.virNetwork) -> None:
    with explained(f"remove {thing.name()}"):
        try:
            thing.destroy()
        except libvirt.libvirtError as error:
            if error.get_error_code() not in _GONE:
                raise
