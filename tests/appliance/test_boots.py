"""The built image, booted as a server boots it. Screen dumps stay in pytest's temporary folder."""

import contextlib
import json
import re
import sqlite3

import pytest

from tests.appliance.machine import PATIENT, Stick, make_key, switch_on
from tests.guests.results import assert_all_measured, by_arm, primary
from tests.ssh_machines.servers import wired
from tests.support.console import LEAST_CONTRAST
from tests.support.containers import AS_ITS_USER, site_image
from tests.support.microcode import amd_container
from tests.support.pinging import PING
from twinbench.build.appliance import build_appliance
from twinbench.build.cache import digest_file
from twinbench.build.definition import find_definition
from twinbench.build.image import build_image
from twinbench.build.seed import write_seed
from twinbench.process import run_program

pytestmark = [pytest.mark.guests, pytest.mark.slow, pytest.mark.timeout(5400)]

BRIEF = 'workloads = [{name = "syscall", trials = 2, warmup = 0}]\n'
DRIVEN = f"""
arms.metal = {{virt = "metal", memory = "512M"}}
arms.vm = {{virt = "kvm", memory = "512M", hugepages = true}}
{PING}"""


@pytest.fixture(scope="module")
def appliance():
    return build_appliance(find_definition("full"), lambda *_: None)


@pytest.fixture
def stick(appliance, tmp_path):
    stick = Stick(appliance.raw, tmp_path)
    yield stick
    stick.path.unlink()


def set_up(stick, work, orders, **more):
    config = {"hostname": "rack-7", "ssh_authorized_keys": [make_key(work)], "bootcmd": [PATIENT]}
    stick.write("user-data", f"#cloud-config\n{json.dumps(config | more | {'twinbench': orders})}")


def job(plan):
    return {"plan": plan, "rounds": 1, "scale": "smoke"}


def reports(stick, work):
    found = stick.fetch("reports", work).glob("*/report.json")
    return {path.parent.name.split("-")[2]: json.loads(path.read_text()) for path in found}


def hosts_own_disk(work):
    """With the labels that the appliance and cloud-init go by."""
    disk = work / "own.img"
    with disk.open("wb") as file:
        file.truncate(256 << 20)
    table = "label: gpt\n,64M\n,64M\n,64M,S\n"
    run_program(["sh", "-c", 'printf %s "$1" | sfdisk -q "$0"', disk, table])
    run_program(["mkfs.vfat", "-n", "CIDATA", "--offset", "2048", disk, "65536"])
    options = ["-q", "-F", "-t", "ext4", "-L", "twinbench-data", "-E", f"offset={65 << 20}"]
    run_program(["mke2fs", *options, disk, "64M"])
    return disk


def nvme(disk, serial):
    drive = f"file={disk},if=none,id={serial},format=raw"
    return "-drive", drive, "-device", f"nvme,drive={serial},serial={serial}"


def test_the_files_match_their_checksums_and_fit_a_stick(appliance):
    checked = run_program(["sha256sum", "--check", "SHA256SUMS"], cwd=appliance.folder)
    manifest = json.loads(appliance.manifest.read_text())

    assert checked.count(": OK") == 3
    assert appliance.raw.stat().st_size < 15e9
    assert {"intel-microcode", "xen-utils-4.20"} < manifest["packages"].keys()
    assert "varnish" in manifest["guest"]["packages"]


def test_read_only_media_boot_by_bios_into_the_tui_and_take_a_seed(appliance, tmp_path):
    # The address that QEMU forwards to. Its DHCP would give the same one, but as a lease.
    card = {"match": {"name": "en*"}, "addresses": ["10.0.2.15/24"]}
    network = {"version": 2, "ethernets": {"card": card}}
    config = {"ssh_authorized_keys": [make_key(tmp_path)], "hostnam": "typo", "network": network}
    write_seed(tmp_path / "seed.iso", "test", config, no_network=False)
    make_key(tmp_path, "stranger")
    seed = "-drive", "file=seed.iso,media=cdrom"

    with switch_on(tmp_path, appliance.qcow2, *seed, read_only=True) as server:
        serial = server.wait_for_prompt()
        first_screen = server.wait_for_screen("IN RAM ONLY")
        server.photograph("appliance.png")
        server.press("esc")
        server.wait_for_screen("can measure")
        server.photograph("home.png")
        plans = server.enter("plans")
        stranger = server.ssh("true", key="stranger", check=False)
        listening = server.ssh("ss -Hltun | awk '{print $1, $5}'")
        address = server.ssh("ip -4 address show scope global permanent")
        timers = server.ssh("systemctl list-timers --no-legend")
        server.press("shift-a")
        server.wait_for_screen("IN RAM ONLY")
        server.press("shift-1")
        server.wait_for_screen("Type exit to return")
        server.press(*"id", "ret")
        server.wait_for_screen("uid=0(root)")
        server.press(*"exit", "ret")
        server.wait_for_screen("IN RAM ONLY")
        server.press("shift-o")
        server.wait_for_screen("WILL BE LOST")
        server.press("y")
        server.wait_for_power_off(300)

    for shown in (serial, first_screen):
        assert "scp" in shown
        assert "ignores 'hostnam'" in shown
    assert "metal-vs-vm" in plans
    assert stranger.returncode == 255
    assert "Permission denied (publickey)" in stranger.stderr
    assert {line for line in listening.splitlines() if not line.endswith(":68")} == {
        "tcp 0.0.0.0:22",
        "tcp [::]:22",
    }
    assert "10.0.2.15/24" in address
    assert timers == ""


@pytest.mark.parametrize("firmware", ["bios", "uefi"])
def test_all_text_on_the_console_is_legible_in_a_screen_dump(stick, tmp_path, firmware):
    """BIOS gives VGA's text mode, and UEFI a framebuffer. An imported run has labels to show."""
    set_up(stick, tmp_path, {})
    arms = (("old", 100), ("new", 120)) * 2
    rows = [f"{number},{arm},job,time,{x + number}" for number in range(6) for arm, x in arms]
    trials = " ".join(["round,arm,workload,metric,value", *rows])
    stops = {
        "home": ([], "can measure"),
        "help": (["shift-slash"], "From here to a report"),
        "live": (["ret", "tab", "ret"], "NO-GO"),
        "results": (["r"], "Summary"),
        "export": (["x"], "Export a report"),
        "back": (["esc"], "? Help"),  # alone, or it might be read with the next key as one
        "appliance": (["h", "shift-a"], "What to do"),
    }

    with switch_on(tmp_path, stick.path, firmware=firmware) as server:
        server.wait_for_prompt()
        server.ssh(
            f"cd /run; printf '%s\\n' {trials} >t.csv; twinbench import t.csv --better lower"
        )
        server.wait_for_console("? Help")
        server.press("esc")  # past the Appliance screen, if it has a notice
        contrasts = {}
        for name, (keys, sight) in stops.items():
            server.press(*keys)
            server.wait_for_console(sight)
            server.photograph(f"{name}.png")
            contrasts[name] = server.measure_contrast()

    for name, cells in contrasts.items():
        assert len(cells) > 300, f"{name}.png is nearly blank"
        faint = {cell: round(x, 1) for cell, x in cells.items() if x < LEAST_CONTRAST}
        assert faint == {}, f"by row and column, in {name}.png"


def test_an_unattended_plan_runs_on_kvm_and_leaves_the_hosts_disk_alone(stick, tmp_path):
    arms = 'arms.off = {cmdline = "pti=off", memory = "512M"}\n'
    site_image().save(tmp_path / "site.tar")
    stick.write("containers/site.tar", (tmp_path / "site.tar").read_bytes())
    workload = AS_ITS_USER.replace("site.tar", "../containers/site.tar")
    stick.write("plans/pair.toml", arms + arms.replace("off", "on") + workload)
    stick.write("plans/broken.toml", BRIEF + "arms = 1")
    set_up(stick, tmp_path, {"run": ["broken", job("pair")], "power_off": True})
    own = hosts_own_disk(tmp_path)
    before = digest_file(own)

    with switch_on(tmp_path, stick.path, *nvme(own, "own")) as server:
        serial = server.wait_for_prompt()
        mounted = server.ssh("findmnt -no SOURCE")
        server.wait_for_power_off(3600)

    [result] = reports(stick, tmp_path).values()
    assert_all_measured(result)
    assert by_arm(result, "virt") == {"off": "kvm", "on": "kvm"}
    assert primary(result)[0]["arm_value"] == 1234
    assert result["host"]["facts"]["housekeeping"]["timers"] == []
    assert "Plan broken was not run" in serial
    assert "Plan broken" in (tmp_path / "reports" / "rack-7-notices.txt").read_text()
    assert "nvme" not in mounted
    assert digest_file(own) == before


def test_a_run_crosses_uefi_reboots_and_a_bad_setting_falls_back(stick, tmp_path):
    stick.write(
        "plans/host.toml",
        """
        arms.metal = {virt = "metal", host_kernel = "6.1", cmdline = "pti=on", memory = "512M"}
        arms.vm = {host_cmdline = "pti=off", memory = "512M"}
        [[workloads]]
        name = "disk-and-link"
        run = '''
        df "$TB_SCRATCH" | grep -e nvme -e vdd && test ! -e /dev/nvme0n1 &&
            grep "^0::/command-" /proc/self/cgroup &&
            busybox ping -c 1 -w 30 "$TB_DRIVER_ADDRESS"
        '''
        backend.prepare = "true"
        disk = "16M"
        trials = 2
        warmup = 0
        """,
    )
    # Without its initramfs the kernel finds no root, and panics.
    bad = 'arms.bad = {virt = "metal", cmdline = "initcall_blacklist=populate_rootfs"}\n'
    stick.write("plans/bad.toml", BRIEF + bad + 'arms.good.virt = "metal"')
    orders = {"run": [job("host"), job("bad")], "power_off": True, "erase_for_scratch": "spare"}
    set_up(stick, tmp_path, orders)
    with (spare := tmp_path / "spare.img").open("wb") as file:
        file.truncate(4 << 30)

    with switch_on(tmp_path, stick.path, *nvme(spare, "spare"), firmware="uefi") as server:
        server.wait_for_power_off(5000)

    found = reports(stick, tmp_path)
    crossed, fallen = found["host"], found["bad"]
    assert_all_measured(crossed)
    assert by_arm(crossed, "virt") == {"metal": "metal", "vm": "kvm"}
    assert by_arm(crossed, "kernel")["metal"].startswith("6.1.")
    assert "pti=on" in by_arm(crossed, "checked")["metal"]
    assert "host pti=off" in by_arm(crossed, "checked")["vm"]
    assert crossed["interleaved"] == "boot"
    assert "nvme0n1" in crossed["host"]["storage"]
    assert fallen["state"] == "failed"
    assert "fell back to its default entry" in fallen["error"]["message"]


def test_secure_boot_starts_it_and_its_state_survives_a_power_cut(stick, tmp_path):
    stick.write("user-data", "hostname: [unclosed\n")

    with switch_on(tmp_path, stick.path, firmware="secure boot") as server:
        first = server.wait_for_prompt()
        server.type("shell")
        server.expect("# $")
        server.type("until grep -q 'line 2' /dev/vcs1; do sleep 2; done")
        server.expect("# $")
        server.type("cat /sys/kernel/security/lockdown; df -BG --output=size /data; exit")
        answers = server.wait_for_prompt()
        server.photograph("secure-boot.png")
    with switch_on(tmp_path, stick.path, firmware="secure boot") as server:
        second = server.wait_for_prompt()

    assert "booted by UEFI" in first
    assert "user-data, line 2" in first
    assert "[integrity]" in answers
    assert int(re.search(r"(\d+)G\n", answers)[1]) > 6  # grown to fill the stick
    assert re.search(r"SHA256:\S+", first)[0] in second


def test_the_shipped_plans_run_and_survive_a_power_cut(stick, tmp_path):
    plans = [job("metal-vs-vm"), job("host-mitigations")]
    set_up(stick, tmp_path, {"boots_first": True, "run": plans, "power_off": True})

    with switch_on(tmp_path, stick.path) as server:
        server.wait_for_prompt()
        server.wait_for_prompt()  # rebooted for the first arm
        server.type("shell")
        server.expect("# $")
        server.type("until pgrep -x named; do sleep 2; done")  # the last workload
        server.expect("# $")
    with switch_on(tmp_path, stick.path) as server:
        server.wait_for_power_off(5000)

    found = reports(stick, tmp_path)
    for result in found["metal"], found["host"]:
        assert_all_measured(result)
        assert {row["metric"] for row in primary(result, "bind")} == {"server_cpu_per_op"}
    assert by_arm(found["metal"], "virt") == {"metal": "metal", "vm": "kvm"}
    assert "host mitigations=off" in by_arm(found["host"], "checked")["off"]
    [run_file] = tmp_path.glob("reports/*-metal-vs-vm-*/*.db")
    with contextlib.closing(sqlite3.connect(run_file)) as stored:
        assert stored.execute("SELECT count(*) FROM attempts").fetchone() == (2,)


def test_the_bill_prices_the_hosts_mitigations_by_reboot(stick, tmp_path):
    set_up(stick, tmp_path, {"boots_first": True})

    with switch_on(tmp_path, stick.path) as server:
        server.wait_for_prompt()
        server.ssh("twinbench bill -w syscall --scale smoke --rounds 1 --side host --detach")
        # Each reboot cuts this off, until the run has ended.
        while (followed := server.ssh("twinbench attach last --json", check=False)).returncode:
            server.wait_for_prompt()

    result = json.loads(followed.stdout)
    assert_all_measured(result)
    bill, checked = result["bill"], by_arm(result, "checked")
    assert bill["side"] == "host" and bill["items"]
    for item in bill["items"]:
        assert {f"host {x}" for x in item["switch"].split()} <= set(checked[item["arm"]])


def test_nosmt_takes_the_hosts_second_thread(stick, tmp_path):
    arms = 'arms.smt.virt = "metal"\narms.nosmt = {virt = "metal", host_cmdline = "nosmt"}\n'
    stick.write("plans/threads.toml", BRIEF + arms)
    set_up(stick, tmp_path, {"boots_first": True, "run": [job("threads")], "power_off": True})

    # Emulation has SMT only as an Intel CPU, and KVM only as an AMD one.
    with switch_on(tmp_path, stick.path, "-smp", "2,threads=2", cpu="Nehalem") as server:
        server.wait_for_power_off(3000)

    [result] = reports(stick, tmp_path).values()
    assert_all_measured(result)
    assert "host nosmt" in by_arm(result, "checked")["nosmt"]


def test_microcode_arms_boot_and_the_result_says_that_nothing_was_loaded(stick, tmp_path):
    """Linux loads none beneath a hypervisor. Three boots: the first, and one for each arm."""
    stick.write("microcode/own.bin", amd_container({0x60FB1: 0x1000070}))  # for QEMU 7.2's qemu64
    arm = 'arms.{} = {{virt = "metal", memory = "512M", microcode = "{}"}}\n'
    arms = arm.format("firmware", "firmware") + arm.format("own", "../microcode/own.bin")
    stick.write("plans/update.toml", BRIEF + arms)
    set_up(stick, tmp_path, {"boots_first": True, "run": [job("update")], "power_off": True})

    with switch_on(tmp_path, stick.path) as server:
        server.wait_for_power_off(3000)

    [result] = reports(stick, tmp_path).values()
    assert_all_measured(result)
    revision = result["host"]["facts"]["microcode"]
    assert by_arm(result, "microcode") == {"firmware": revision, "own": revision}
    [label] = (each["text"] for each in result["labels"] if each["name"] == "microcode")
    assert f"did not change: 'firmware' and 'own' both ran {revision}." in label
    assert "Arm 'own' did not load 0x1000070" in label
    esp = f"{stick.path}@@{1025 << 20}"
    run_program(["mcopy", "-i", esp, "::once/initrd", tmp_path])
    assert amd_container({0x60FB1: 0x1000070})[-64:] in (tmp_path / "initrd").read_bytes()[:2048]


def test_xen_boots_by_uefi_and_reboots_for_a_xen_cmdline(stick, tmp_path):
    pv = 'arms.pv = {virt = "xen-pv", memory = "512M", xen_cmdline = "xpti=true"'
    pv += ', microcode = "firmware"}\n'  # so dom0's initrd has an archive before it
    stick.write("plans/types.toml", BRIEF + pv + 'arms.hvm = {virt = "xen-hvm", memory = "512M"}')
    # The emulated CPU matches none of libvirt's models until this feature is dropped.
    model = ["sed", "-i", "/'sep'/d", "/usr/share/libvirt/cpu_map/x86_qemu64.xml"]
    orders = {"hypervisor": "xen", "run": [job("types")], "power_off": True}
    set_up(stick, tmp_path, orders, bootcmd=[PATIENT, model])

    # Its clock follows its instructions, or libxl's time limits would pass while dom0 works.
    with switch_on(tmp_path, stick.path, "-icount", "shift=1", firmware="uefi") as server:
        server.wait_for_power_off(5000)

    [result] = reports(stick, tmp_path).values()
    assert_all_measured(result)
    assert result["host"]["uri"] == "xen:///system"
    assert result["interleaved"] == "boot"
    assert by_arm(result, "virt") == {"pv": "xen-pv", "hvm": "xen-hvm"}
    assert any("xpti=true" in word for word in by_arm(result, "checked")["pv"])


def test_a_second_appliance_drives_metal_and_a_guest_in_huge_pages(
    appliance, stick, tmp_path, tmp_path_factory
):
    (there := tmp_path / "driver").mkdir()
    other, cable = Stick(appliance.raw, there), tmp_path_factory.mktemp("wire")
    public = make_key(tmp_path, "between")

    def network(number):
        card = {"match": {"macaddress": f"52:54:00:00:09:0{number}"}, "set-name": "wire"}
        return {"version": 2, "ethernets": {"wire": card | {"addresses": [f"192.0.2.{number}/24"]}}}

    # As if an earlier runner had sent the image, which takes two emulated machines many minutes.
    image = build_image(find_definition("full"), lambda _: None)
    lend = f"mkdir /data/twinbench-machine; ln -s /dev/vda /data/twinbench-machine/{image.digest}"
    lent = "-drive", f"file={image.disk},if=virtio,readonly=on"
    set_up(other, there, {}, ssh_authorized_keys=[public], network=network(2), bootcmd=[lend])
    files = {
        "id_ed25519": (tmp_path / "between").read_text(),
        "config": "StrictHostKeyChecking accept-new",
    }
    written = [
        {"path": f"/root/.ssh/{x}", "content": y, "permissions": "0600"} for x, y in files.items()
    ]
    stick.write("plans/driven.toml", DRIVEN)
    driven = job("driven") | {"driver": "ssh://root@192.0.2.2", "link": "card:wire"}
    orders = {"boots_first": True, "run": [driven], "power_off": True}
    set_up(stick, tmp_path, orders, network=network(1), write_files=written)

    with switch_on(there, other.path, *wired(cable, 2, 1), *lent) as driver:
        driver.wait_for_prompt()
        with switch_on(tmp_path, stick.path, *wired(cable, 1, 2)) as server:
            server.wait_for_power_off(4000)
    other.path.unlink()

    [result] = reports(stick, tmp_path).values()
    assert_all_measured(result)
    assert "hugepages=2M" in by_arm(result, "checked")["vm"]
    assert by_arm(result, "link_speed") == {"metal": 1000, "vm": 1000}
