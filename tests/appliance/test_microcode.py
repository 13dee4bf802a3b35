"""Microcode arms through the real runner, on a made-up host that loads what its initrd has."""

import json
import shutil
import struct

import pytest

from tests.appliance.test_reboots import CAN_REBOOT, Rack
from tests.support.hosts import kvm_host
from tests.support.made_up_appliance import MadeUpAppliance
from tests.support.microcode import CASCADE_LAKE, XEON, intel_update
from twinbench import paths
from twinbench.analysis.decision import decide
from twinbench.analysis.redaction import redact
from twinbench.build.microcode import find_microcode, store_microcode
from twinbench.errors import PlanError
from twinbench.host.facts import read_facts
from twinbench.machines.metal import boot_menu
from twinbench.process import run_program
from twinbench.report.formats import render
from twinbench.service.clean.unneeded import find_needs
from twinbench_tui.live.arm_facts import list_facts

IN_FIRMWARE, IN_DEBIAN, IN_FILE = 0x5003000, 0x5003500, 0x5003901
OWN = "./customer-x/06-55-07"


class LoadingRack(Rack):
    """As Linux and Xen do, it reads the first file of the name and takes only a newer revision."""

    revision = in_firmware = IN_FIRMWARE
    loads, virtual, reset_clears = True, False, True

    def boot(self):
        once = self.host.root / "esp/grub/once.cfg"
        own = once.exists() and "initrd /once/initrd" in once.read_text()
        initrd = (self.host.root / ("esp/once/initrd" if own else "esp/initrd")).read_bytes()
        name = initrd.index(b"kernel/x86/microcode/GenuineIntel.bin")
        size, name_size = (int(initrd[name - back :][:8], 16) for back in (56, 16))
        offered = size and struct.unpack_from("<4xI", initrd, name + name_size)[0]
        before = self.in_firmware if self.reset_clears else self.revision
        self.revision = max(before, offered * self.loads)
        super().boot()

    def read_facts(self, arm):
        return read_facts().changed(microcode=hex(self.revision), virtualized=self.virtual)


@pytest.fixture
def host(tmp_path, own_folders, monkeypatch):
    host = MadeUpAppliance(tmp_path / "root", monkeypatch)
    (host.root / "proc/cpuinfo").write_text(XEON)
    for file, revision in (
        (host.root / "usr/lib/firmware/intel-ucode/06-55-07", IN_DEBIAN),
        (tmp_path / OWN, IN_FILE),
    ):
        file.parent.mkdir(parents=True)
        file.write_bytes(intel_update(CASCADE_LAKE, revision))
    (host.root / "esp/initrd").write_bytes(find_microcode("debian", tmp_path).archive + b"system")
    return host


@pytest.fixture
def rack(local_run, host, tmp_path, monkeypatch):
    def rack(old="firmware", new=OWN, **behaviour):
        arms = {"old": {"microcode": old}, "new": {"microcode": new}}
        local = local_run(arms={name: x | {"env": {"COST": 100}} for name, x in arms.items()})
        kept = {x: store_microcode(find_microcode(x, tmp_path), print) for x in (old, new)}
        (tmp_path / OWN).unlink()  # the run has its own copy
        built = local.spec.built.changed(microcode=kept)
        local.spec = local.spec.changed(origin=local.spec.origin.changed(build=built))
        rack = LoadingRack(local, host, monkeypatch)
        vars(rack).update(behaviour)
        return rack

    return rack


def label_of(result):
    return "".join(label.text for label in result.labels if label.name == "microcode")


def test_each_arm_runs_its_own_revision_and_every_output_shows_it(rack):
    result = rack().until_off()

    assert (result.status.state, result.rounds, label_of(result)) == ("finished", 2, "")
    assert "host microcode 0x5003901" in result.boot_of("new").verification.checked
    for kind in "text", "md", "html", "junit":
        assert "0x5003000 for" in " ".join(render(kind, [result]).split()), kind
    arms = json.loads(render("json", [result]))["arms"]
    assert [arm["microcode"] for arm in arms] == ["0x5003000", "0x5003901"]
    fact = list_facts(result, result.arms)[0]
    assert (fact.cells["old"].plain, fact.differs) == ("0x5003000", True)
    for kind in "text", "md", "html", "junit", "json", "csv":
        assert "customer-x" not in render(kind, redact([result])), kind
    kept = {folder for folder in find_needs(False).folders if folder.parent.name == "microcode"}
    assert kept == set((paths.cache() / "microcode").glob("[!.]*"))


@pytest.mark.parametrize(
    ("setting", "said"),
    [
        ({"loads": False, "virtual": True}, "both ran 0x5003000. Arm 'new' did not load 0x5003901"),
        ({"new": "debian", "in_firmware": 0x5004000}, "both ran 0x5004000. So the figures do not"),
        ({"new": "debian", "reset_clears": False}, "a reboot kept the update"),
        ({"loads": False}, "turned it down"),
        ({"old": OWN, "loads": False}, "Arm 'old' did not load"),
    ],
)
def test_an_update_that_changed_nothing_is_measured_but_never_reads_as_free(rack, setting, said):
    result = rack(**setting).until_off()

    assert (result.status.state, result.rounds) == ("finished", 2)
    assert said in label_of(result)
    assert decide(result).decision == "not-decided"
    for kind in "text", "md", "html", "junit", "json", "csv":
        assert "the figures do not show" in " ".join(render(kind, [result]).split()), kind


def test_an_update_that_outlives_a_reboot_stops_the_run_before_it_spoils_a_round(rack):
    result = rack(reset_clears=False).until_off()
    assert (result.status.state, result.rounds) == ("failed", 1)
    assert "0x5003901, and 0x5003500 in this arm's first boot" in result.status.failure.message
    assert result.boot_of("old").microcode.first == "0x5003500"  # which a resume goes by


def test_a_damaged_copy_is_not_booted(rack):
    rack = rack()
    for archive in paths.cache().glob("microcode/*/early.cpio"):
        archive.write_bytes(b"")
    assert "is damaged" in rack.until_off().status.failure.message
    assert rack.booted == []


@pytest.mark.skipif(not shutil.which("grub-script-check"), reason="needs grub-common")
@pytest.mark.parametrize("hypervisor", ["kvm", "xen"])
@pytest.mark.parametrize("own_kernel", [False, True])
def test_the_archive_stands_before_whichever_initrd_boots(host, tmp_path, hypervisor, own_kernel):
    (archive := tmp_path / "early.cpio").write_bytes(b"early ")
    (tmp_path / "bzImage").write_bytes(b"kernel")
    (host.root / f"data/state/initrd-{tmp_path.name}").write_bytes(b"made for it")
    kernel = tmp_path if own_kernel else None
    boot_menu.reboot_into(boot_menu.BootEntry(hypervisor, "", "", kernel, "t", archive))

    esp = host.root / "esp"
    run_program(["grub-script-check", entry := esp / "grub/once.cfg"])
    *_, linux, initrd, _ = (line.split() for line in entry.read_text().splitlines())
    assert (linux[1], initrd[-1]) == ("/once" * own_kernel + "/vmlinuz", "/once/initrd")
    usual = b"made for it" if own_kernel else (esp / "initrd").read_bytes()
    assert (esp / "once/initrd").read_bytes() == b"early " + usual
    assert "ucode=scan" in (paths.DATA / "appliance/esp/grub/grub.cfg").read_text()


def test_any_other_host_refuses_the_key(proposed):
    with pytest.raises(PlanError, match=r"arms\.b\.microcode.*takes a reboot") as raised:
        proposed({"microcode": "firmware"})
    assert raised.value.hint


def test_what_cannot_be_loaded_is_refused_before_any_reboot(proposed, host, tmp_path):
    here = kvm_host(**CAN_REBOOT)
    assert proposed({"microcode": OWN}, host=here).host.by_boot
    with pytest.raises(PlanError, match="dis_ucode_ldr keeps"):
        proposed({"microcode": OWN, "host_cmdline": "dis_ucode_ldr"}, host=here)
    (tmp_path / OWN).write_bytes(intel_update(0x606A6, 0xD000404))
    with pytest.raises(PlanError, match=r"arms\.b\.microcode.*no microcode for this CPU.*0x50657"):
        proposed({"microcode": OWN}, host=here)


def test_a_cpu_that_debian_has_nothing_for_is_only_warned_of(proposed, host):
    (host.root / "proc/cpuinfo").write_text(XEON.replace("85", "200"))
    warnings = proposed({"microcode": "debian"}, host=kvm_host(**CAN_REBOOT)).warnings
    assert any("Debian has no microcode for this CPU" in each for each in warnings)
