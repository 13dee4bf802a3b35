"""Files reach the host as storage volumes, so the same code serves every libvirt address."""

import contextlib
import getpass
import hashlib
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import urlsplit
from xml.etree import ElementTree

import libvirt

from twinbench import paths
from twinbench.errors import HostError
from twinbench.machines.address import is_local, is_system
from twinbench.machines.libvirt.connection import explained
from twinbench.machines.libvirt.xml import element, to_text

_SPACE_HINT = "Check the free space in that folder."
_CLOSED_HINT = (
    "Guests' disks need a folder that only their user can enter. "
    "If someone else made it, have root remove it."
)
RECEIPT = ".whole"  # after a volume's name; an upload that was cut short has none
_CHUNK = 262_120  # the largest message that every libvirt daemon takes

OnSent = Callable[[int, int], None]
"""Told how many bytes have gone, and of how many. It may raise to give up."""


def pool_folder(uri: str) -> str:
    if is_system(uri):
        return "/var/lib/libvirt/images/twinbench"  # where QEMU and AppArmor allow disks
    if is_local(uri):
        return str(paths.cache() / "volumes")
    # libvirt does not tell where the remote user's home is.
    return f"/var/tmp/twinbench-{urlsplit(uri).username or getpass.getuser()}"


class Pool:
    """A transient pool over a folder that lasts, so that an image is uploaded once."""

    def __init__(self, connection: libvirt.virConnect, folder: str) -> None:
        self.folder = folder
        self._connection = connection
        self._uploading = threading.Lock()
        name = f"twinbench-{hashlib.sha256(folder.encode()).hexdigest()[:8]}"
        with explained(f"open a storage pool in {folder}", _CLOSED_HINT):
            capabilities = ElementTree.fromstring(connection.getCapabilities())
            self._owner = _find_qemu_user(capabilities)
            # Unless libvirt counts a kernel's users, which it cannot for a session, a guest's end
            # takes the label from a kernel that another guest is about to open.
            self.relabels = capabilities.find("host/secmodel[model='selinux']") is not None
            try:
                self._pool = connection.storagePoolLookupByName(name)
                # Refused while another process is making a volume, and that one has refreshed it.
                with contextlib.suppress(libvirt.libvirtError):
                    self._pool.refresh()
                if not self._is_closed():
                    self._pool.destroy()  # its files stay, and making it again closes its folder
                    self._pool = self._create(name)
            except libvirt.libvirtError:
                self._pool = self._create(name)
            if not self._is_closed():
                message = f"{folder} is another user's, or is open to other users."
                raise HostError(message, _CLOSED_HINT, may_pass=False)

    def _create(self, name: str) -> libvirt.virStoragePool:
        target = element("target", element("path", self.folder), self._permissions("0700"))
        try:
            return self._connection.storagePoolCreateXML(
                to_text(element("pool", element("name", name), target, type="dir")),
                libvirt.VIR_STORAGE_POOL_CREATE_WITH_BUILD,
            )
        except libvirt.libvirtError:
            with contextlib.suppress(libvirt.libvirtError):  # another run was quicker
                return self._connection.storagePoolLookupByName(name)
            raise

    def _is_closed(self) -> bool:
        """To all but root and the user that guests run as."""
        found = ElementTree.fromstring(self._pool.XMLDesc())
        mode, owner = (found.findtext(f"target/permissions/{tag}") for tag in ("mode", "owner"))
        return not int(mode or "777", 8) & 0o077 and self._owner in (None, owner)

    def _permissions(self, mode: str) -> ElementTree.Element:
        owner = element("owner", self._owner) if self._owner else None
        return element("permissions", element("mode", mode), owner)

    def upload(
        self, source: Path, name: str, on_sent: OnSent = lambda *_: None, shared: bool = False
    ) -> str:
        """The volume's path. `name` stands for the content: one that is there already is kept.

        libvirt gives a kernel back to root when one guest ends, though another is just starting.
        So what is `shared` stays readable, inside the closed folder.
        """
        mode = "0644" if shared else "0600"
        with self._uploading, explained(f"copy {source.name} to {self.folder}", _SPACE_HINT):
            if not self._is_whole(name):
                self.delete_upload(name)
                try:
                    self._send(source, self._create_volume(name, 0, "raw", mode=mode), on_sent)
                except Exception:
                    with contextlib.suppress(HostError):
                        self.delete(name)  # it may be what has filled the disk
                    raise
                self._create_volume(f"{name}{RECEIPT}", 0, "raw")
        return f"{self.folder}/{name}"

    def create_overlay(self, name: str, backing: str, kind: str = "qcow2") -> str:
        """A throw-away layer over the volume at the path `backing`, whose format is `kind`."""
        store = element("backingStore", element("path", backing), element("format", type=kind))
        with explained(f"create a disk in {self.folder}", _SPACE_HINT):
            return str(self._create_volume(name, None, "qcow2", store).path())

    def create_blank(self, name: str, size: int) -> str:
        """All of its space is taken now, so that no trial waits for the host to find some."""
        with explained(f"create a disk of {size >> 20} MiB in {self.folder}", _SPACE_HINT):
            allocation = element("allocation", str(size))
            return str(self._create_volume(name, size, "raw", allocation).path())

    def create_sparse(self, name: str) -> None:
        """It can `grow` only if it is longer than its space, and on ZFS no file takes none."""
        with explained(f"create a file in {self.folder}", _SPACE_HINT):
            self._create_volume(name, 1 << 20, "raw", element("allocation", "0"))

    def delete(self, name: str) -> None:
        with explained(f"delete {name} from {self.folder}"), _unless_gone():
            self._pool.storageVolLookupByName(name).delete()

    def delete_upload(self, name: str) -> None:
        for each in (f"{name}{RECEIPT}", name):
            self.delete(each)

    def size(self, name: str) -> int:
        """The bytes that it takes up, or 0 if it is gone."""
        try:
            return int(self._pool.storageVolLookupByName(name).info()[2])
        except libvirt.libvirtError:
            return 0

    def length(self, name: str) -> int | None:
        """None if it is gone."""
        with explained(f"look at {name} in {self.folder}"), _unless_gone():
            return int(self._pool.storageVolLookupByName(name).info()[1])
        return None

    def grow(self, name: str) -> bool:
        """By a byte. False if it is gone."""
        with explained(f"change {name} in {self.folder}"), _unless_gone():
            self._pool.storageVolLookupByName(name).resize(1, libvirt.VIR_STORAGE_VOL_RESIZE_DELTA)
            return True
        return False

    def names(self) -> list[str]:
        with explained(f"list {self.folder}"):
            return list(self._pool.listVolumes())

    def _is_whole(self, name: str) -> bool:
        """Not if anything has written to it since its receipt was made."""
        try:
            changed, received = self._changed(name), self._changed(f"{name}{RECEIPT}")
        except libvirt.libvirtError:  # missing, or too damaged to describe
            return False
        return not received < changed <= time.time()  # a time in the future shows only a bad clock

    def _changed(self, name: str) -> float:
        volume = ElementTree.fromstring(self._pool.storageVolLookupByName(name).XMLDesc())
        return float(volume.findtext("target/timestamps/mtime") or 0)

    def _create_volume(
        self, name: str, size: int | None, kind: str, *more: ElementTree.Element, mode: str = "0600"
    ) -> libvirt.virStorageVol:
        target = element("target", element("format", type=kind), self._permissions(mode))
        capacity = None if size is None else element("capacity", str(size))
        volume = element("volume", element("name", name), capacity, target, *more)
        return self._pool.createXML(to_text(volume))

    def _send(self, source: Path, volume: libvirt.virStorageVol, on_sent: OnSent) -> None:
        size = source.stat().st_size
        with source.open("rb") as file:
            stream = self._connection.newStream()
            try:
                volume.upload(stream, 0, 0)
                while data := file.read(_CHUNK):
                    stream.send(data)
                    on_sent(file.tell(), size)
            except BaseException:
                with contextlib.suppress(libvirt.libvirtError):
                    stream.abort()
                raise
            stream.finish()


@contextlib.contextmanager
def _unless_gone() -> Iterator[None]:
    try:
        yield
    except libvirt.libvirtError as error:
        if error.get_error_code() != libvirt.VIR_ERR_NO_STORAGE_VOL:
            raise


def _find_qemu_user(capabilities: ElementTree.Element) -> str | None:
    """Its number. Xen's driver names none, and runs QEMU as root."""
    label = capabilities.findtext("host/secmodel[model='dac']/baselabel")  # +107:+107
    return label.partition(":")[0].lstrip("+") if label else None
