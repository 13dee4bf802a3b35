"""Network cards, and the link between an arm's machine and the driver's."""

from __future__ import annotations

import contextlib
import fcntl
import socket
import struct
from typing import Iterable

from ..agent.frames import Message
from ..agent.system import read_text
from .system import at

_ADDRESS, _NETMASK = 0x8915, 0x891B  # requests of ioctl
_FRAMING = 24  # bytes on the wire for each packet: its preamble, its checksum and the gap after it
_KNOCK_SECONDS = 10


def describe_card(name: str) -> Message | None:
    folder = at("sys/class/net", name)
    if not folder.is_dir():
        return None
    # A bridge would also count the speeds that its guests' ports make up.
    ports = [folder.parent / port.name for port in folder.glob("brif/*")]
    wires = [x for x in ports if not (x / "tun_flags").exists()] if ports else [folder]
    speeds = [int(read_text(wire / "speed") or "0") for wire in wires]
    return {
        "name": name,
        "speed": min((speed for speed in speeds if speed > 0), default=None),
        "address": _read_address(name),
        "bridge": (folder / "bridge").exists(),
        "up": bool(int(read_text(folder / "flags") or "0", 16) & 1),
    }


def list_cards(first: str) -> list[Message]:
    """Those with an address or a wire. The one with the address `first` leads."""
    names = sorted(folder.name for folder in at("sys/class/net").glob("*") if folder.name != "lo")
    cards = filter(None, map(describe_card, names))
    real = (x for x in cards if x["address"] or at("sys/class/net", x["name"], "device").exists())
    return sorted(
        real, key=lambda x: (not x["address"], not f"{x['address']}".startswith(f"{first}/"))
    )


def count_bits(card: str) -> Message:
    def count(way: str) -> int:
        counters = at("sys/class/net", card, "statistics")
        size, packets = (int(read_text(counters / f"{way}_{x}")) for x in ("bytes", "packets"))
        return 8 * (size + _FRAMING * packets)

    return {"ways": [count("rx"), count("tx")]}


def cpu_mask(cpus: Iterable[int]) -> str:
    """As sysfs takes it: hexadecimal, with a comma between words of 32 bits."""
    bits = sum(1 << cpu for cpu in set(cpus))
    shifts = reversed(range(0, bits.bit_length(), 32))
    return ",".join(f"{bits >> shift & 0xFFFFFFFF:x}" for shift in shifts)


class Door:
    """Shows that the other machine reaches this one, before any trial depends on that."""

    def open(self, card: str) -> Message:
        address = (_read_address(card) or "").partition("/")[0]
        if not address:
            raise OSError(f"{card} has no address")
        self._listener = socket.create_server((address, 0))
        return {"address": address, "port": self._listener.getsockname()[1]}

    def close(self) -> Message:
        with self._listener, contextlib.suppress(OSError):
            self._listener.settimeout(1)
            self._listener.accept()[0].close()
            return {"reached": True}
        return {"reached": False}


def knock(address: str, port: int) -> None:
    with contextlib.suppress(OSError):
        socket.create_connection((address, port), _KNOCK_SECONDS).close()


def _read_address(name: str) -> str | None:
    request = struct.pack("40s", name.encode())
    with contextlib.suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as probe:
        address, mask = (fcntl.ioctl(probe, each, request)[20:24] for each in (_ADDRESS, _NETMASK))
        return f"{socket.inet_ntoa(address)}/{bin(int.from_bytes(mask, 'big')).count('1')}"
    return None
