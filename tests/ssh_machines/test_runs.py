"""What can be measured on machines, and with a second one as the driver."""

import contextlib
import subprocess

import pytest

from tests.guests.results import assert_all_measured, by_arm, primary
from tests.ssh_machines.plans import BIND, BRIEF, CALM, PTI, run_on
from tests.ssh_machines.servers import wire, wired
from tests.support.containers import AS_ITS_USER, site_image
from tests.support.microcode import amd_container
from tests.support.pinging import PING
from tests.support.remote_hosts import Client, RemoteHost, skip_unless_possible
from twinbench.machines.libvirt.connection import default_uri

pytestmark = [pytest.mark.guests, pytest.mark.slow, pytest.mark.timeout(5400)]

OWN_SOFTWARE = """
[[workloads]]
name = "own"
image = "machine"
run = 'echo "size=$(wc -c < /var/tmp/only-here)"'
metrics = [{name = "size", better = "lower"}]
trials = 2
"""
STORAGE = """
[[workloads]]
name = "write"
run = 'dd if=/dev/zero of="$TB_SCRATCH/file" bs=4k count=64 oflag=direct'
disk = "16M"
trials = 2
warmup = 0
"""


@pytest.fixture
def pair(start, tmp_path_factory):
    """Two servers with a cable between them. Their cards say that it carries 10 Mbit/s."""
    cable = tmp_path_factory.mktemp("wire")
    servers = [start(f"rack{x}", *wired(cable, x, y, 10, ",rss=on")) for x, y in ((1, 2), (2, 1))]
    for server in servers:
        server.wait_until_up()
    return servers


def test_isolation_gets_its_verdict(twinbench, start):
    server = start("rack1", disk="installed")
    server.wait_until_up()
    before, boot = server.fingerprint(), server.boot_id()
    command = "compare", "pti=off", "pti=on", "-w", "syscall", "--connect", server.uri
    unasked = twinbench(*command)
    assert (unasked.returncode, server.boot_id()) == (2, boot)
    assert "--allow-reboot" in unasked.stderr

    result = twinbench.json(*command, "--allow-reboot", "--rounds", 4)
    assert [row["verdict"] for row in primary(result)] == ["worse"]
    assert server.fingerprint() == before


def test_a_server_is_driven_from_other_cores_without_a_reboot(twinbench, start):
    server = start("rack1", "-smp", "2")
    server.wait_until_up()
    before = server.fingerprint(), server.boot_id()
    result = run_on(twinbench, server.lend_image(), BIND + CALM.replace("{}", '{memory = "1G"}'))

    assert_all_measured(result)
    assert result["interleaved"] == "trial"
    assert "memory=1024M" in by_arm(result, "checked")["a"]
    assert (server.fingerprint(), server.boot_id()) == before


def test_a_workload_can_use_the_machines_own_software(twinbench, start):
    server = start("rack1")
    server.wait_until_up()
    server.ssh("printf 1234567 > /var/tmp/only-here")
    before = server.fingerprint()
    result = run_on(twinbench, server.uri, 'arms = {a = {}, b.cmdline = "mem=1G"}' + OWN_SOFTWARE)

    assert primary(result)[0]["control_value"] == 7
    assert server.fingerprint() == before


def test_bind_takes_its_load_from_a_second_machine(twinbench, pair):
    host, driver = pair
    before = driver.fingerprint(), driver.boot_id()
    result = run_on(twinbench, host.lend_image(), BIND + PTI, "--driver", driver.lend_image())

    assert_all_measured(result)
    [row] = primary(result)
    assert row["metric"] != "server_cpu_per_op" and row["link_rate"] > 0
    assert by_arm(result, "link_speed") == {"off": 10, "on": 10}
    assert (driver.fingerprint(), driver.boot_id()) == before


def test_a_hash_key_is_set_on_the_card_and_ends_with_its_boot(twinbench, pair):
    host, driver = pair
    read_key = "ethtool -x $(ip -o address show to 192.0.2.1 | cut -d' ' -f2)"
    arms = f'arms = {{own = {{}}, fixed.hash_key = "{"6d5a" * 20}"}}'
    result = run_on(twinbench, host.lend_image(), arms + PING, "--driver", driver.lend_image())

    assert_all_measured(result)
    assert "hash_key=6d5a6d5a..." in by_arm(result, "checked")["fixed"]
    assert "6d:5a:6d:5a" not in host.ssh(read_key)


def test_a_machine_and_a_libvirt_host_run_storage_trials_side_by_side(twinbench, start):
    server = start("rack1", disk="installed")  # a lean one has no room
    server.wait_until_up()
    before = server.fingerprint()
    hosts = "--connect", server.lend_image(), "--connect", default_uri()
    together = twinbench.json("run", twinbench.plan(CALM + STORAGE), *hosts, "--rounds", 6)

    assert together["between_runs"]["results"][0]["pairs"][0]["low_pct"] is not None
    assert server.fingerprint() == before


def test_the_bill_prices_the_machines_own_mitigations(twinbench, start):
    server = start("rack1")
    server.wait_until_up()
    before = server.fingerprint()
    options = "--scale", "smoke", "--rounds", 1, "--allow-reboot"
    result = twinbench.json("bill", "-w", "syscall", "--connect", server.lend_image(), *options)

    assert_all_measured(result)
    assert result["bill"]["items"]
    for item in result["bill"]["items"]:
        assert set(item["switch"].split()) <= set(by_arm(result, "checked")[item["arm"]])
    assert server.fingerprint() == before


def test_machines_are_set_side_by_side_or_against_each_other(twinbench, pair):
    plan, hosts = (
        twinbench.plan(BRIEF + CALM),
        (x for y in pair for x in ("--connect", y.lend_image())),
    )
    together = twinbench.json("run", plan, *hosts, "--rounds", 6)
    arms = "".join(
        f'arms.{name}.machine = "{x.lend_image()}"\n' for name, x in zip("ab", pair, strict=True)
    )
    against = twinbench.json("run", twinbench.plan(BRIEF + arms), "--rounds", 2)

    [between] = together["between_runs"]["results"][0]["pairs"]
    assert between["low_pct"] < 0 < between["high_pct"]
    assert_all_measured(against)
    assert "machines" in [label["name"] for label in against["labels"]]


def test_another_kernel_and_microcode_boot_once_and_leave_nothing(twinbench, start):
    server = start("rack1")
    server.wait_until_up()
    server.ssh("echo MODULES=dep > /etc/initramfs-tools/conf.d/small")  # minutes less, emulated
    before = server.fingerprint()
    (twinbench.folder / "own.bin").write_bytes(amd_container({0x60FB1: 0x1000070}))
    result = run_on(
        twinbench,
        server.lend_image(),
        BRIEF + 'arms = {old.kernel = "6.1", new.microcode = "own.bin"}',
    )

    assert_all_measured(result)
    assert [x.split(".")[1] for x in by_arm(result, "kernel").values()] == ["1", "12"]
    assert "microcode" in [label["name"] for label in result["labels"]]
    assert server.fingerprint() == before


@pytest.mark.parametrize(("link", "copies"), [("bridge:br0", 2), ("card:wire", 1)])
def test_guests_reach_a_driver_by_the_link_that_is_named(
    twinbench, start, tmp_path_factory, monkeypatch, link, copies
):
    skip_unless_possible()
    cable, client = tmp_path_factory.mktemp("wire"), Client(tmp_path_factory.mktemp("client"))
    monkeypatch.setenv("PATH", client.path)
    host = RemoteHost("host1", tmp_path_factory.mktemp("host"), client)
    driver = start("rack1", *wired(cable, 1, 2))
    with contextlib.ExitStack() as stack:
        host.start()
        stack.callback(host.cut_power)
        inside = "nsenter", "--net", "--target", str(host.processes("libvirtd")[0])
        steps = "ip tuntap add wire mode tap; ip link add br0 up type bridge; ip link set wire up"
        steps += " master br0" * link.startswith("bridge")
        subprocess.run([*inside, "sh", "-ec", steps], check=True)
        # A QEMU with no machine joins that namespace's tap to the cable.
        joins = (
            "tap,id=tap,ifname=wire,script=no,downscript=no",
            *(f"hubport,id=to-{end},hubid=0,netdev={end}" for end in ("tap", "wire")),
        )
        options = *wire(cable, 2, 1), *(word for each in joins for word in ("-netdev", each))
        relay = subprocess.Popen(
            [*inside, "qemu-system-x86_64", "-M", "none", "-display", "none", *options]
        )
        stack.callback(relay.kill)
        driver.wait_until_up()
        named = f"{driver.uri}&card={driver.ssh('ip -o address show to 192.0.2.1').split()[1]}"
        before = driver.fingerprint()
        driver.lend_image()
        plan = BIND + PTI.replace("}", f", off.copies = {copies}, on.copies = {copies}}}")
        result = run_on(twinbench, host.uri, plan, "--driver", named, "--link", link)

    assert_all_measured(result)
    assert result["interleaved"] == "trial" and primary(result)[0]["link_rate"] > 0
    assert set(by_arm(result, "copies").values()) == {copies}
    assert driver.fingerprint() == before


def test_a_container_runs_on_a_machine(twinbench, start, tmp_path):
    site_image().save(tmp_path / "site.tar")
    server = start("rack1")
    server.wait_until_up()
    assert (
        primary(run_on(twinbench, server.lend_image(), CALM + AS_ITS_USER))[0]["arm_value"] == 1234
    )
