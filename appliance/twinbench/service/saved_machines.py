"""The addresses that an operator keeps at hand, one to a line of a file."""

from collections.abc import Sequence
from pathlib import Path

from twinbench import paths
from twinbench.errors import InputError
from twinbench.files import write_durably
from twinbench.machines.address import is_local, machine_of
from twinbench.service.addresses import read_address
from twinbench.store.catalog import live_run_files
from twinbench.store.reader import Run


def read_machine(text: str) -> str:
    """A bare HOST is that machine itself."""
    if not (text := text.strip()):
        raise InputError("There is no address.", "Write a name, such as root@rack1.")
    return read_address(text if "://" in text else f"ssh://{text}")


def list_machines() -> list[str]:
    """As the file has them. It may have been edited, so each needs `read_machine` before use."""
    try:
        lines = _file().read_text(encoding="utf-8", errors="replace").splitlines()
    except FileNotFoundError:
        return []
    return list(dict.fromkeys(filter(None, map(str.strip, lines))))


def save_machine(text: str) -> str:
    """Returns its address in full."""
    uri = read_machine(text).replace(" ", "%20")  # where several are given, spaces part them
    if is_local(uri):
        raise InputError(f"'{uri}' is this machine.", "Give the address of another.")
    if uri not in (saved := list_machines()):
        _write([*saved, uri])
    return uri


def forget_machine(uri: str) -> None:
    _write([each for each in list_machines() if each != uri])


def find_run_on(uri: str) -> str | None:
    """A live run that has arms or its driver there."""
    for run_file in live_run_files():
        with Run(run_file) as run:
            host = run.spec.host
        used = (host, *host.machines, host.driver) if host else ()
        if any(each and machine_of(each.uri) == machine_of(uri) for each in used):
            return run_file.stem
    return None


def _file() -> Path:
    return paths.home() / "machines.txt"


def _write(uris: Sequence[str]) -> None:
    _file().parent.mkdir(parents=True, exist_ok=True)
    write_durably(_file(), "".join(f"{uri}\n" for uri in uris))
