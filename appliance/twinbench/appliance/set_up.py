"""Early in each boot: hand cloud-init a checked seed. No mistake may keep the appliance down."""

import contextlib
import json
import socket
import tempfile
from collections.abc import Iterator
from pathlib import Path

from twinbench import paths
from twinbench.appliance.disks import find_seed
from twinbench.appliance.network import allow_dhcp, name_cards
from twinbench.appliance.notices import add_notice, noted
from twinbench.appliance.typed_yaml import MAX_BYTES
from twinbench.appliance.user_data import UserData, read_user_data, read_yaml
from twinbench.files import read_start
from twinbench.host.appliance import STICK, THIS_BOOT, at, machine_name
from twinbench.process import run_program

_ENDINGS = ("", ".txt", ".yaml", ".yml")  # an editor may add one unasked
HOST_KEY = "data/ssh/ssh_host_ed25519_key"


def set_up() -> None:
    for step in (_make_host_key, link_stick):
        with noted():
            step()
    data = UserData()
    with noted():
        data = read_settings(at(STICK), "")
    with noted(), _attached_seed() as seed:
        if seed:
            data = read_settings(seed, "the seed's ")
    for problem in data.problems:
        add_notice(problem)
    name = data.cloud.pop("hostname", f"twinbench-{machine_name()}")
    socket.sethostname(name)
    at("etc/hostname").write_text(f"{name}\n")
    at("etc/hosts").write_text(f"127.0.0.1 localhost {name}\n")
    hand_over(data)


def read_settings(folder: Path, whose: str) -> UserData:
    data = read_user_data(_read(folder, "user-data"), f"{whose}user-data")
    with noted():
        if network := read_yaml(_read(folder, "network-config"), f"{whose}network-config"):
            data.network = data.network or network.get("network", network)
    with noted():
        meta = read_yaml(_read(folder, "meta-data"), f"{whose}meta-data")
        if isinstance(name := meta.get("local-hostname"), str) and 0 < len(name) < 64:
            data.cloud.setdefault("hostname", name)
    return data


def hand_over(data: UserData) -> None:
    at(THIS_BOOT, "orders.json").write_text(json.dumps(data.orders, default=str))
    if data.lets_someone_in and not data.network:
        allow_dhcp()
    if not (data.cloud or data.network):
        at("etc/cloud/cloud-init.disabled").touch()
        return
    seed = at("var/lib/cloud/seed/nocloud")
    seed.mkdir(parents=True, exist_ok=True)
    config = data.cloud | {"preserve_hostname": "fqdn" not in data.cloud}
    (seed / "user-data").write_text(f"#cloud-config\n{json.dumps(config, default=str)}\n")
    (seed / "meta-data").write_text(json.dumps({"instance-id": "twinbench"}))
    network, problems = name_cards(data.network or {"config": "disabled"})
    for problem in problems:
        add_notice(problem)
    (seed / "network-config").write_text(json.dumps(network, default=str))


def link_stick() -> None:
    """Beside what the TUI has saved, which a file on the stick never replaces."""
    for kind in ("plans", "workloads"):
        folder = paths.home() / kind
        for link in filter(Path.is_symlink, folder.iterdir()):
            link.unlink()
        for source in at(STICK, kind).glob("[!.]*"):  # macOS leaves a ._ file beside each
            name = source.name.removesuffix(".txt") if ".toml." in source.name else source.name
            if (folder / name).exists():
                add_notice(f"{kind}/{name} on the stick is hidden by one saved here. Rename it.")
            else:
                (folder / name).symlink_to(source)
    for kind in ("kernels", "microcode", "containers"):
        if not (paths.home() / kind).is_symlink():
            (paths.home() / kind).symlink_to(at(STICK, kind))


def _make_host_key() -> None:
    if not at(HOST_KEY).exists() or not at(HOST_KEY).stat().st_size:
        at(HOST_KEY).unlink(missing_ok=True)
        run_program(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", at(HOST_KEY)])
        run_program(["sync", "--file-system", at(HOST_KEY)])


def _read(folder: Path, name: str) -> bytes:
    for path in filter(Path.is_file, (folder / f"{name}{end}" for end in reversed(_ENDINGS))):
        return read_start(path, MAX_BYTES + 1)
    return b""


@contextlib.contextmanager
def _attached_seed() -> Iterator[Path | None]:
    if (seed := find_seed()) is None:
        yield None
        return
    folder = Path(tempfile.mkdtemp())
    run_program(["mount", "-t", seed.kind, "-o", "ro", seed.path, folder])
    try:
        yield folder
    finally:
        run_program(["umount", folder])


if __name__ == "__main__":
    set_up()
