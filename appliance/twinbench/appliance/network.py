"""The appliance's network, which stays down until the operator asks for it."""

import copy
import fnmatch
import json
from typing import Any

from twinbench.host.appliance import at
from twinbench.process import run_program

# Named to come after what cloud-init writes, which therefore wins.
_DHCP_FILE = "run/systemd/network/80-wired.network"
_DHCP = """\
[Match]
Type=ether
Kind=!*
Name=!vif* vnet* tb*

[Network]
DHCP=ipv4
IPv6AcceptRA=no
LinkLocalAddressing=no

[DHCPv4]
ClientIdentifier=mac
UseHostname=no
"""


def allow_dhcp() -> None:
    at(_DHCP_FILE).parent.mkdir(parents=True, exist_ok=True)
    at(_DHCP_FILE).write_text(_DHCP)


def connect() -> None:
    """For this boot."""
    allow_dhcp()
    run_program(["networkctl", "reload"])


def read_addresses() -> list[str]:
    cards = json.loads(run_program(["ip", "-json", "address", "show", "scope", "global"]))
    return [each["local"] for card in cards for each in card.get("addr_info", ()) if each]


def name_cards(config: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """A version 2 configuration with each card under its real name, and what fits no card.

    Without netplan, cloud-init takes no notice of `match: name`, nor of a name that is wrong.
    """
    if not isinstance(entries := config.get("ethernets"), dict):
        return config, []
    cards = sorted(link.parent.name for link in at("sys/class/net").glob("*/device"))
    named: dict[str, Any] = {}
    renamed, problems = {}, []
    for key, entry in entries.items():
        match = entry.get("match", {}) if isinstance(entry, dict) else None
        if not isinstance(match, dict) or "macaddress" in match or "set-name" in entry:
            named[key] = entry
            continue
        pattern = str(match.get("name", key))
        if not (found := fnmatch.filter(cards, pattern)):
            problems.append(
                f"network: no card is named {pattern}. This host has: {', '.join(cards) or 'none'}."
            )
        # A card's own entry wins over any pattern, and an earlier pattern over a later one.
        free = [card for card in found if card == key or card not in entries | named]
        if len(free) > 1 and "addresses" in entry:
            problems.append(f"network: {', '.join(free)} all get the address of {key}. Name one.")
        named |= dict.fromkeys(free if found else [key], entry)
        if free:
            renamed[key] = free[0]
    return _relink(config, renamed) | {"ethernets": named}, problems


def _relink(config: dict[str, Any], names: dict[str, str]) -> dict[str, Any]:
    """VLANs, bonds and bridges refer to a card by its entry's key."""
    config = copy.deepcopy(config)
    for kind in ("vlans", "bonds", "bridges"):
        group = config.get(kind)
        for entry in group.values() if isinstance(group, dict) else ():
            match entry:
                case {"link": str(link)}:
                    entry["link"] = names.get(link, link)
                case {"interfaces": list(cards)}:
                    entry["interfaces"] = [names.get(str(card), card) for card in cards]
    return config
