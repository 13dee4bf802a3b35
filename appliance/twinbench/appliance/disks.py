"""The host's disks, as udev has seen them. Listing them mounts nothing."""

import json
from dataclasses import dataclass
from typing import Any

from twinbench.host.appliance import boot_disk
from twinbench.process import run_program

_COLUMNS = "PATH,TYPE,SIZE,MODEL,SERIAL,TRAN,RO,FSTYPE,LABEL,UUID"


@dataclass(frozen=True)
class Volume:
    """A file system, or whatever else a disk or a partition holds."""

    path: str
    kind: str
    label: str
    uuid: str


@dataclass(frozen=True)
class Disk:
    path: str
    size: int
    model: str
    serial: str
    on_usb: bool
    writable: bool
    partitioned: bool
    volumes: tuple[Volume, ...]

    def describe(self) -> str:
        held = ", ".join(f"{each.kind} {each.label}".strip() for each in self.volumes)
        size = f"{self.size / 1e9:.0f} GB"
        facts = (self.model, self.serial, size, f"holds {held or 'no file system'}")
        return f"{self.path}: {', '.join(filter(None, facts))}"


def list_disks() -> list[Disk]:
    """All but the one that the appliance booted from."""
    command = ["lsblk", "--json", "--tree", "--bytes", "--exclude=1,2,7,43", "--output", _COLUMNS]
    return [
        _disk(device)
        for device in json.loads(run_program(command))["blockdevices"]
        if device["path"] != boot_disk() and device["size"]
    ]


def _disk(device: dict[str, Any]) -> Disk:
    return Disk(
        path=device["path"],
        size=device["size"],
        model=(device["model"] or "").strip(),
        serial=(device["serial"] or "").strip(),
        on_usb=device["tran"] == "usb",
        writable=device["type"] == "disk" and not device["ro"],
        partitioned=bool(device.get("children")),
        volumes=tuple(
            Volume(each["path"], each["fstype"], each["label"] or "", each["uuid"] or "")
            for each in (device, *device.get("children", ()))
            if each["fstype"]
        ),
    )


def find_seed() -> Volume | None:
    """A partition of a fixed disk is the host's own, whatever its label."""
    for disk in list_disks():
        for volume in disk.volumes:
            is_seed = volume.label.lower() == "cidata" and volume.kind in ("iso9660", "vfat")
            if is_seed and (volume.path == disk.path or disk.on_usb):
                return volume
    return None
