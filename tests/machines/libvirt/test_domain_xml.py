from xml.etree import ElementTree

import libvirt
import pytest

from twinbench.machines.libvirt.domain_xml import NAMESPACE, domain_xml
from twinbench.plan.model import Arm, Cpu

XEN_HOST = {"accelerator": "xen"}
KINDS = {
    "kvm": {},
    "qemu": {"virt": "qemu", "cpu": Cpu(mask=("pcid",))},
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
def test_libvirt_accepts_each_kind_of_guest_against_its_schema(described, test_driver, kind):
    if kind == "hashing" and libvirt.getVersion() < 8_003_000:
        pytest.skip("libvirt knows receive hashing from 8.3 on")
    tree = described(disk=1 << 20, **KINDS[kind])
    # The test driver offers only its own domain type, and 32-bit hvm and xen guests.
    tree.set("type", "test")
    tree.find("os/type").attrib = {"arch": "i686"}
    tree.find("os/type").text = tree.findtext("os/type").replace("xenpvh", "xen")
    text = ElementTree.tostring(tree, encoding="unicode")
    domain = test_driver.defineXMLFlags(text, libvirt.VIR_DOMAIN_DEFINE_VALIDATE)
    tag = domain.metadata(libvirt.VIR_DOMAIN_METADATA_ELEMENT, NAMESPACE)
    domain.undefine()
    assert ElementTree.fromstring(tag).get("run") == "run"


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


def test_only_a_nested_xen_is_shown_the_hosts_invariant_tsc(described):
    assert described(**KINDS["nested"]).find("cpu").get("migratable") == "off"
    assert described().find("cpu").get("migratable") is None


def test_only_the_storage_disk_waits_for_the_host_and_shared_disks_are_read_only(described):
    disks = described(disk=1 << 20).findall("devices/disk")
    assert [disk.find("driver").get("cache") for disk in disks] == ["unsafe"] * 3 + ["none"]
    assert [disk.find("readonly") is not None for disk in disks] == [False, True, True, False]


def test_an_arm_beside_one_with_a_hash_key_gets_the_same_card(described):
    keyed = Arm(name="b", hash_key="6d" * 40)
    assert values(described(beside=[keyed]), "devices/interface/driver", "queues") == ["2"]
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
