"""Addresses on the links between an arm and the driver. There is no default route."""

from __future__ import annotations

import time
from pathlib import Path

from .commands import must_run
from .frames import Message
from .system import RequestError, read_text

_WAIT_SECONDS = 20


def set_addresses(addresses: dict[str, str]) -> Message:
    """MAC address -> IPv4 address with its prefix length."""
    for mac, address in addresses.items():
        must_run(
            'ip address add "$ADDRESS" dev "$DEVICE" && exec ip link set "$DEVICE" up',
            ADDRESS=address,
            DEVICE=find_device(mac),
        )
    return {}


def set_hash_key(card: str, key: str) -> Message:
    """The card is given by its name or its MAC address. Answers with the key that it then has."""
    listing = must_run(
        'ethtool -X "$DEVICE" hkey "$KEY" && exec ethtool -x "$DEVICE"',
        DEVICE=card if Path("/sys/class/net", card).exists() else find_device(card),
        KEY=bytes.fromhex(key).hex(":"),
    )
    found = listing.partition("RSS hash key:")[2].split()
    return {"key": found[0].replace(":", "") if found else ""}


def find_device(mac: str) -> str:
    deadline = time.monotonic() + _WAIT_SECONDS
    while time.monotonic() < deadline:
        for device in Path("/sys/class/net").iterdir():
            if read_text(device / "address") == mac:
                return device.name
        time.sleep(0.1)
    raise RequestError(
        "its network card did not appear; the kernel needs virtio_net, xen-netfront or e1000"
    )
