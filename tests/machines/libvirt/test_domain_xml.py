import subprocess
from xml.etree import ElementTree

import libvirt
import pytest

from tests.support.servers import epyc
from twinbench.host.placement import place
from twinbench.machines.libvirt.domain_xml import NAMESPACE, domain_xml
from twinbench.plan.model import Arm, Cpu

SCHEMA = "/usr/share/libvirt/schemas/domain.rng"
XEN_HOST = {"accelerator": "xen", "link": "bridge"}
SERVER = {"link": "bridge", "placement": place(epyc(), 2, 2, None), "topoext": True}
WIDE = SERVER | {"placement": place(epyc(), 16, 2, None)}
EMULATED = {"devices": "emulated"}
KINDS = {
    "kvm": {},
    "qemu": {"virt": "qemu", "cpu": Cpu(mask=("pcid",))},
    "server": {"bench": SERVER, "vcpus": 4, "threads": 2, "hugepages": 1 << 30},
    "wide": {"bench": WIDE, "vcpus": 32, "threads": 2},
    "emulated": EMULATED,
    "emulated hvm": {"virt": "xen-hvm", "bench": XEN_HOST, **EMULATED},
    "nested emulated": {"virt": "xen-hvm", "bench": {"nested": True}, **EMULATED},
    "hashing": {"hash_key": "6d" * 40},
    "nested": {"virt": "xen-hvm", "bench": {"nested": True}},
    **{virt: {"virt": virt, "bench": XEN_HOST} for virt in ("xen-pv", "xen-pvh", "xen-hvm")},
}


@pytest.fixture
def described(started):
    return lambda **fields: ElementTree.fromstring(domain_xml(started(**fields)[1]))


def values(tree, path, attribute):
    return [node.get(attribute) for node in tree.findall(path)]


@pytest.mark.parametrize("kind", KINDS)
def test_the_very_text_that_libvirt_is_given_is_valid_by_its_schema(started, kind):
    if kind == "hashing" and libvirt.getVersion() < 8_003_000:
        pytest.skip("libvirt knows receive hashing from 8.3 on")
    text = domain_xml(started(disk=1 << 20, **KINDS[kind])[1])
    command = ["xmllint", "--noout", "--relaxng", SCHEMA, "-"]
    checked = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    assert checked.returncode == 0, checked.stderr
    assert ElementTree.fromstring(text).find(f"metadata/{{{NAMESPACE}}}guest").get("run") == "run"


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("kvm", ("kvm", "hvm", "bzImage", "virtio", "console=ttyS0")),
        ("qemu", ("qemu", "hvm", "vmlinux", "virtio", "console=ttyS0")),
        ("xen-pv", ("xen", "xen", "vmlinux", "xen", "console=hvc0")),
        ("xen-pvh", ("xen", "xenpvh", "vmlinux", "xen", "console=hvc0")),
        ("xen-hvm", ("xen", "hvm", "bzImage", "xen", "console=hvc0")),
    ],
)
def test_each_type_gets_its_own_kernel_file_disks_and_console(described, kind, expected):
    tree = described(cmdline="pti=on", **KINDS[kind])
    (bus,) = set(values(tree, "devices/disk/target", "bus"))
    console, *_, last = tree.findtext("os/cmdline").split()
    kernel = tree.findtext("os/kernel").rpartition("-")[2]
    assert (tree.get("type"), tree.findtext("os/type"), kernel, bus, console) == expected
    assert last == "pti=on"


def test_kvm_shows_the_hosts_cpu_and_emulation_an_intel_model_less_what_is_masked(described):
    assert described().find("cpu").get("mode") == "host-passthrough"
    cpu = described(**KINDS["qemu"]).find("cpu")
    assert cpu.findtext("model") == "Skylake-Server"
    assert values(cpu, "feature[@policy='disable']", "name") == ["pcid"]


def test_no_feature_is_hidden_for_migration_and_only_a_nested_xen_sees_an_invariant_tsc(described):
    for kind, hidden in {"kvm": ["invtsc"], "nested": []}.items():
        cpu = described(**KINDS[kind]).find("cpu")
        assert (cpu.get("migratable"), values(cpu, "feature", "name")) == ("off", hidden)


def test_memory_and_qemus_threads_are_on_the_arms_node_from_the_start(described):
    tree = described(**KINDS["server"])
    assert tree.find("numatune/memory").attrib == {"mode": "strict", "nodeset": "3"}
    assert values(tree, "cputune/emulatorpin", "cpuset") == ["36-41,84-89"]
    assert values(tree, "cputune/vcpupin", "cpuset") == ["36-47,84-95"] * 4
    spread = described(**KINDS["wide"]).find("numatune/memory")
    assert spread.attrib == {"mode": "interleave", "nodeset": "2-3"}


def test_no_page_is_shared_and_huge_pages_are_of_the_size_asked_for(described):
    assert described().find("memoryBacking/nosharepages") is not None
    assert values(described(**KINDS["server"]), "memoryBacking/hugepages/*", "size") == ["1048576"]


def test_an_amd_guest_with_siblings_gets_the_feature_that_shows_them(described):
    cpu = described(**KINDS["server"]).find("cpu")
    assert cpu.find("topology").attrib == {"sockets": "1", "cores": "2", "threads": "2"}
    assert values(cpu, "feature[@policy='require']", "name") == ["topoext"]


def test_a_card_on_a_bridge_has_a_queue_for_each_vcpu_and_keeps_vhost(described):
    assert described(**KINDS["server"]).find("devices/interface/driver").attrib == {"queues": "4"}


@pytest.mark.parametrize(
    ("kind", "buses", "card"),
    [
        ("emulated", ["ide", "virtio", "virtio", "ide"], "e1000"),
        ("emulated hvm", ["ide", "xen", "xen"], "e1000"),
        ("nested emulated", ["virtio"] * 6 + ["ide"] * 2, "virtio"),
    ],
)
def test_the_card_and_the_disks_that_trials_use_are_emulated(described, kind, buses, card):
    tree = described(disk=(kind == "emulated") << 20, **KINDS[kind])
    assert values(tree, "devices/disk/target", "bus") == buses
    assert values(tree, "devices/interface/model", "type") == [card]


def test_on_a_xen_host_the_storage_disk_bypasses_dom0s_page_cache(described):
    assert values(described(disk=1, **KINDS["xen-pv"]), "*/disk/source", "dev")[-1] == "/dev/loop7"


def test_only_the_storage_disk_waits_for_the_host_and_shared_disks_are_read_only(described):
    disks = described(disk=1 << 20).findall("devices/disk")
    assert [disk.find("driver").get("cache") for disk in disks] == ["unsafe"] * 3 + ["none"]
    assert [disk.find("readonly") is not None for disk in disks] == [False, True, True, False]


def test_an_arm_beside_one_with_a_hash_key_gets_the_same_card(described):
    keyed = Arm(name="b", hash_key="6d" * 40)
    card = described(beside=[keyed], bench={"link": "bridge"}).find("devices/interface/driver")
    assert card.attrib == {"name": "qemu", "queues": "2", "rss": "on"}
    assert described().find("devices/interface/driver") is None


def test_a_card_with_a_hash_key_does_without_vhost(described):
    assert values(described(**KINDS["hashing"]), "devices/interface/driver", "name") == ["qemu"]


def test_a_xen_hosts_guests_are_pinned_from_the_start(described):
    assert values(described(**KINDS["xen-pv"]), "cputune/vcpupin", "cpuset") == ["2", "3"]


@pytest.mark.parametrize(
    "text", ["</cmdline><init>/bin/sh</init><cmdline>", "\"'/><disk a='&lt;", "]]><!-- &x; <?a"]
)
def test_a_plans_text_stays_text(described, text):
    tree = described(name=text, cmdline=text, cpu=Cpu(model=text, add=(text,)))
    plain = described(cmdline="a", cpu=Cpu(model="b", add=("c",)))
    assert [node.tag for node in tree.iter()] == [node.tag for node in plain.iter()]
    assert tree.findtext("os/cmdline").endswith(f" {text}")
    assert (tree.findtext("cpu/model"), values(tree, "cpu/feature", "name")) == (text, [text])
