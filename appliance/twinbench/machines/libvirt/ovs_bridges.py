"""Open vSwitch bridges of our own. libvirt can join a guest to one, but cannot make it.

A bridge is a row in a database on disk, so it outlasts even a power cut. The transaction that
makes one also marks it with its link's name, and only a marked bridge is ever removed.
"""

import json

from twinbench.errors import HostError
from twinbench.machines.libvirt import ovs

DATAPATH = "system"  # the kernel's
_MARK = "twinbench-link"


def create_bridge(bridge: str, link: str) -> None:
    """It learns addresses as a Linux bridge does. The host's own port on it stays down."""
    ovs.start_on_appliance()
    settings = (
        f"datapath_type={DATAPATH}",
        "fail_mode=standalone",
        f"external_ids:{_MARK}={json.dumps(link)}",
    )
    ovs.run_vsctl("create a bridge", "add-br", bridge, "--", "set", "Bridge", bridge, *settings)
    if bridge not in list_attached():  # ovs-vsctl succeeds once the database has the change
        raise HostError(
            "Open vSwitch could not create a bridge in this host's kernel.",
            "As root, try `modprobe openvswitch`. ovs-vswitchd's log has the reason.",
            may_pass=False,
        )


def find_bridges() -> dict[str, str]:
    """By their links' names. There are none to be had from a database that does not answer."""
    rows = ovs.list_rows("Bridge", "name", "external_ids") if ovs.database_answers() else []
    return {x["external_ids"][_MARK]: x["name"] for x in rows if _MARK in x["external_ids"]}


def remove_bridge(link: str) -> None:
    """With its ports."""
    if bridge := find_bridges().get(link):
        wait = () if ovs.is_switching() else ("--no-wait",)
        ovs.run_vsctl(f"remove the bridge {bridge}", *wait, "--if-exists", "del-br", bridge)
    ovs.stop_on_appliance()


def list_ports(bridge: str) -> list[str]:
    """As the database has them, without the host's own."""
    return ovs.run_vsctl(f"list the ports of {bridge}", "list-ports", bridge).split()


def list_attached() -> set[str]:
    """The devices, of any bridge, that ovs-vswitchd has really taken into a datapath."""
    rows = ovs.list_rows("Interface", "name", "ofport")
    return {row["name"] for row in rows if isinstance(row["ofport"], int) and row["ofport"] > 0}
