"""The generated zone and queries and, where BIND is installed, the bake."""

import ipaddress
import re
import subprocess
import sys
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.support.native import bake, skip_without

PROVISIONING = Path(__file__).parents[2] / "provisioning"
BAKE = PROVISIONING / "bake/root-zone"
DOCUMENTATION = [
    ipaddress.ip_network(network)
    for network in ("192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "2001:db8::/32")
]


def generate(folder, *options):
    subprocess.run([sys.executable, BAKE / "generate.py", folder, *options], check=True)
    return {path.name: path.read_text() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return generate(tmp_path_factory.mktemp("zone"))


@pytest.fixture(scope="module")
def records(files):
    """The data of every record, by type and then by owner."""
    found = defaultdict(dict)
    for line in files["unsigned.zone"].splitlines():
        owner, _ttl, _class, kind, data = line.split(maxsplit=4)
        found[kind].setdefault(owner, []).append(data)
    return found


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    skip_without("dnssec-signzone", "named-compilezone")
    folder = tmp_path_factory.mktemp("prefix")
    bake("root-zone", folder)
    return folder


def test_the_seed_alone_decides_the_files(files, tmp_path):
    assert generate(tmp_path) == files
    other = generate(tmp_path, "--seed", "1")
    assert all(other[name] != files[name] for name in files)


def test_the_zone_has_the_shape_of_the_root(records):
    delegations = set(records["NS"]) - {"."}
    assert list(records["SOA"]) == ["."]
    assert len(records["NS"]["."]) == 13
    assert len(delegations) == 1500
    assert all(name.count(".") == 1 for name in delegations)
    assert set(records["DS"]) < delegations
    assert len(records["DS"]) > 1300


def test_every_name_server_has_glue_in_both_families(records):
    servers = {server for listed in records["NS"].values() for server in listed}
    assert servers == set(records["A"]) == set(records["AAAA"])


def test_no_address_belongs_to_anyone(records):
    for listed in [*records["A"].values(), *records["AAAA"].values()]:
        for address in map(ipaddress.ip_address, listed):
            assert any(address in network for network in DOCUMENTATION)


def test_referrals_and_missing_names_take_turns_even_when_the_file_repeats(files, records):
    names = [line.split()[0] for line in files["queries.txt"].splitlines()]
    delegated = [f"{name.split('.')[-2]}." in records["NS"] for name in names]
    assert delegated == [True, False] * 10_000


def test_a_missing_folder_is_refused(tmp_path):
    command = [sys.executable, BAKE / "generate.py", tmp_path / "absent"]
    refused = subprocess.run(command, capture_output=True, text=True, check=False)
    assert refused.returncode == 2
    assert "absent is not a folder" in refused.stderr


def test_the_bake_installs_no_keys(prefix):
    installed = {path.name for path in prefix.rglob("*") if path.is_file()}
    assert installed == {"root.zone", "root.raw", "queries.txt"}


def test_the_signatures_last_for_decades(prefix, records):
    zone = (prefix / "share/root-zone/root.zone").read_text()
    years = re.findall(r"RRSIG\s+\w+ \d+ \d+ \d+[\s(]+(\d{4})\d{10} ", zone)
    assert len(years) > len(records["NS"]) + len(records["DS"])
    assert min(map(int, years)) > datetime.now(UTC).year + 40
