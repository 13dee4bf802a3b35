import json
import re

import pytest

from twinbench import paths
from twinbench.appliance import set_up
from twinbench.appliance.disks import find_seed
from twinbench.appliance.instructions import read_instructions
from twinbench.appliance.notices import read_notices
from twinbench.errors import InputError
from twinbench.service.plans import named_plans

KEY = "ssh-ed25519 AAAA" + "C" * 64 + " laptop"
TEXT = f"#cloud-config\nhostname: rack-7\nssh_authorized_keys:\n  - {KEY}\n"
SEED = "var/lib/cloud/seed/nocloud"
DHCP = "run/systemd/network/80-wired.network"


def plug_in(made_up, *cards):
    for card in cards:
        (made_up.root / "sys/class/net" / card / "device").mkdir(parents=True)


@pytest.fixture
def boot_with(made_up, monkeypatch):
    monkeypatch.setattr(set_up.socket, "sethostname", lambda _: None)

    def boot_with(content, name="user-data"):
        data = content.encode() if isinstance(content, str) else content
        (made_up.root / "stick" / name).write_bytes(data)
        set_up.set_up()
        return made_up.root

    return boot_with


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (TEXT, "user-data"),
        (TEXT.replace("\n", "\r\n").encode("utf-8-sig"), "user-data.txt"),
        (TEXT.encode("utf-16"), "user-data.yaml"),
        (f"hostname: rack-7\nssh_authorized_keys: {KEY}", "user-data"),
    ],
)
def test_user_data_is_read_as_any_editor_saves_it(boot_with, content, name):
    root = boot_with(content, name)
    assert KEY in (root / SEED / "user-data").read_text()
    assert (root / "etc/hostname").read_text() == "rack-7\n"
    assert (root / DHCP).exists()
    assert read_notices() == []


def test_the_shipped_user_data_asks_for_nothing_so_the_network_stays_down(boot_with):
    root = boot_with((paths.DATA / "appliance/stick/user-data").read_text())
    assert (root / "etc/cloud/cloud-init.disabled").exists()
    assert not (root / DHCP).exists()
    assert read_notices() == []


def test_the_shipped_examples_work_once_uncommented(made_up, boot_with):
    plug_in(made_up, "eno1")
    text = (
        (paths.DATA / "appliance/stick/user-data").read_text().replace("ssh-ed25519 AAAA...", KEY)
    )
    root = boot_with(re.sub(r"(?m)^# (?=[a-z ])", "", text))
    assert read_notices() == []
    assert "eno1" in (root / SEED / "network-config").read_text()
    assert not (root / DHCP).exists()
    assert [job.plan for job in read_instructions().run] == ["mitigations", "varnish"]


@pytest.mark.parametrize(
    ("mistake", "notice"),
    [
        ("disk_setup: {/dev/sdb: {overwrite: true}}", "ignores 'disk_setup'"),
        ("password: secret", "ignores 'password'"),
        ("  - not a key", "SSH key 2 is not a public key"),
        ("runcmd: true", "runcmd is ignored: it takes a list"),
        ("hostname: two words", "hostname is ignored"),
    ],
)
def test_a_mistake_is_told_and_costs_only_its_own_key(boot_with, mistake, notice):
    seed = (boot_with(TEXT + mistake) / SEED / "user-data").read_text()
    assert notice in read_notices()[0]
    assert json.loads(seed.partition("\n")[2]) == {
        "ssh_authorized_keys": [KEY],
        "preserve_hostname": True,
    }


@pytest.mark.parametrize("content", ["a:\n\t- b", "#!/bin/sh\nreboot", b"\0\xff", "[" * 5000])
def test_an_unreadable_file_is_told_and_the_boot_goes_on(boot_with, content):
    root = boot_with(content)
    assert read_notices()[0].startswith("user-data")
    assert (root / "etc/hostname").read_text().startswith("twinbench-")


@pytest.mark.parametrize(
    ("orders", "problem"),
    [
        ({"poweroff": True}, "twinbench.poweroff: there is no such key"),
        ({"run": ["pti", {"plan": "pti", "rounds": 0}]}, "twinbench.run.2.rounds"),
    ],
)
def test_a_mistake_in_the_orders_names_its_key(made_up, orders, problem):
    made_up.boot(orders)
    with pytest.raises(InputError, match=problem):
        read_instructions()


def test_plans_come_and_go_with_the_stick_and_never_replace_a_saved_one(made_up):
    for name in ("mine.toml.txt", "._mine.toml", "saved.toml", "gone.toml"):
        (made_up.root / "stick/plans" / name).write_text("stick")
    (paths.home() / "plans/saved.toml").write_text("here")
    set_up.link_stick()
    (made_up.root / "stick/plans/gone.toml").unlink()
    set_up.link_stick()

    own = {
        name: path.read_text() for name, path in named_plans().items() if "home" in path.parts[-3]
    }
    assert own == {"mine": "stick", "saved": "here"}
    assert "saved.toml on the stick is hidden" in read_notices()[0]


def test_a_partition_of_the_hosts_disk_is_no_seed_whatever_its_label(made_up):
    assert find_seed() is None
    made_up.disks.append({"path": "/dev/sr0", "size": 1, "fstype": "iso9660", "label": "cidata"})
    assert find_seed().path == "/dev/sr0"


def test_a_pattern_names_cards_and_a_name_that_fits_none_is_shown(made_up, boot_with):
    plug_in(made_up, "enp1s0", "enp2s0")
    cards = {"any": {"match": {"name": "enp*"}, "dhcp4": True}, "eno1": {"dhcp4": True}}

    root = boot_with(json.dumps({"network": {"version": 2, "ethernets": cards}}))

    handed = json.loads((root / SEED / "network-config").read_text())
    assert list(handed["ethernets"]) == ["enp1s0", "enp2s0", "eno1"]
    assert read_notices() == ["network: no card is named eno1. This host has: enp1s0, enp2s0."]


def test_a_pattern_leaves_named_cards_alone_and_is_followed_by_a_vlan(made_up, boot_with):
    plug_in(made_up, "eno1", "eno2", "eno3")
    own = {"dhcp4": True}
    cards = {"eno1": own, "rest": {"match": {"name": "en*"}, "addresses": ["192.0.2.1/24"]}}
    network = {"version": 2, "ethernets": cards, "vlans": {"lab": {"id": 7, "link": "rest"}}}

    root = boot_with(json.dumps({"network": network}))

    handed = json.loads((root / SEED / "network-config").read_text())
    assert handed["ethernets"]["eno1"] == own
    assert handed["vlans"]["lab"]["link"] == "eno2"
    assert read_notices() == ["network: eno2, eno3 all get the address of rest. Name one."]
