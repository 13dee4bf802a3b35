"""This host's Open vSwitch: whether it can be used, and how it is asked."""

import errno
import json
import os
import socket
from pathlib import Path
from typing import Any

from twinbench.errors import HostError
from twinbench.host.appliance import is_appliance
from twinbench.process import ProgramError, find_program, run_program

_UNITS = ("ovs-vswitchd.service", "ovsdb-server.service")
_START = "As root: systemctl start openvswitch-switch (on Red Hat's systems: openvswitch)."
_SECONDS = 60  # without a limit, ovs-vsctl waits for ever for a daemon that hangs


def why_no_ovs() -> tuple[str, str] | None:
    """The cause and the next step. It changes nothing."""
    if not find_program("ovs-vsctl"):
        return "this host has no Open vSwitch", "Install it. Debian calls it openvswitch-switch."
    if is_appliance():  # where it runs only while a run needs it
        return None
    if (answer := _knock(_database())) == errno.EACCES:
        hint = "Run twinbench as root, or have root let you write to that socket."
        return f"you may not use Open vSwitch's socket, {_database()}", hint
    if answer:
        return "Open vSwitch's ovsdb-server is not running", _START
    return None if is_switching() else ("Open vSwitch's ovs-vswitchd is not running", _START)


def database_answers() -> bool:
    return bool(find_program("ovs-vsctl")) and _knock(_database()) == 0


def is_switching() -> bool:
    """A user may have been given only the database's socket, and then cannot tell."""
    return any(_knock(each) in (0, errno.EACCES) for each in _folder().glob("ovs-vswitchd*.ctl"))


def run_vsctl(purpose: str, *words: str) -> str:
    try:
        return run_program(
            ["ovs-vsctl", f"--db=unix:{_database()}", f"--timeout={_SECONDS}", *words]
        )
    except ProgramError as error:
        problem = f"Open vSwitch could not {purpose}: {error.message}"
        raise HostError(problem, "Check that its daemons run, and read their logs.") from error


def list_rows(table: str, *columns: str) -> list[dict[str, Any]]:
    """A set of any size but one comes as a list, and a map as a dict."""
    words = "--format=json", f"--columns={','.join(columns)}", "list", table
    lines = run_vsctl(f"list its table {table}", *words).splitlines()
    rows = json.loads(next(line for line in lines if line.startswith("{")))["data"]
    return [dict(zip(columns, map(_unwrap, row), strict=True)) for row in rows]


def start_on_appliance() -> None:
    if is_appliance():
        _manage("start")


def stop_on_appliance() -> None:
    """Once it has no bridge, so that its daemons disturb no run that does without them."""
    if is_appliance() and database_answers() and not list_rows("Bridge", "name"):
        _manage("stop")


def _manage(verb: str) -> None:
    try:
        run_program(["systemctl", verb, *_UNITS])
    except ProgramError as error:
        hint = f"See why with `systemctl status {' '.join(_UNITS)}`."
        raise HostError(f"Open vSwitch did not {verb}: {error.message}", hint) from error


def _unwrap(cell: Any) -> Any:
    if not isinstance(cell, list):
        return cell
    kind, content = cell
    return dict(content) if kind == "map" else content


def _folder() -> Path:
    return Path(os.environ.get("OVS_RUNDIR") or "/var/run/openvswitch")


def _database() -> Path:
    return _folder() / "db.sock"


def _knock(path: Path) -> int:
    """0 if something listens there, else the error's number."""
    with socket.socket(socket.AF_UNIX) as probe:
        probe.settimeout(_SECONDS)
        try:
            probe.connect(str(path))
        except OSError as error:
            return error.errno or errno.ENOENT
    return 0
