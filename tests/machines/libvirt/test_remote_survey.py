"""Remote hosts of kinds that the tests' own daemons cannot be."""

from types import SimpleNamespace

import libvirt

from twinbench.host.placement import place
from twinbench.machines.libvirt.survey import survey_host

CAPABILITIES = """<capabilities><host>
  <cpu><model>Broadwell</model><vendor>Intel</vendor><microcode version="44"/>
    <signature family="6" model="151" stepping="2"/></cpu>
  <topology><cells><cell id="0"><cpus>{cpus}</cpus></cell></cells></topology></host>
  <guest><os_type>hvm</os_type><arch name="x86_64"><domain type="kvm"/></arch></guest>
</capabilities>"""


def survey(flags=("vmx",), siblings=("0", "1"), brand=None):
    def sysinfo():
        if brand is None:
            raise libvirt.libvirtError("only for root")
        return f"<sysinfo><processor><entry name='version'>{brand}</entry></processor></sysinfo>"

    cpus = "".join(f'<cpu id="{cpu}" siblings="{each}"/>' for cpu, each in enumerate(siblings))
    features = "".join(f"<feature policy='require' name='{flag}'/>" for flag in flags)
    connection = SimpleNamespace(
        getCapabilities=lambda: CAPABILITIES.format(cpus=cpus),
        getType=lambda: "QEMU",
        getLibVersion=lambda: 11_003_000,
        getVersion=lambda: 10_000_002,
        getHostname=lambda: "rack1",
        getInfo=lambda: ["x86_64", 4096, len(siblings)],
        getSysinfo=sysinfo,
        getMemoryStats=lambda _: {"free": 1024, "buffers": 0, "cached": 1024},
        getCellsFreeMemory=lambda *_: [1 << 20],
        getCPUModelNames=lambda _: ["Broadwell"],
        getDomainCapabilities=lambda *_: "<domainCapabilities/>",
        baselineCPU=lambda *_: f"<cpu>{features}</cpu>",
    )
    return survey_host(connection, "qemu+ssh://rack1.invalid/system")


def test_kvm_is_believed_only_on_a_cpu_that_has_the_means():
    assert survey(flags=["vmx"]).accelerator == "kvm"
    software = survey(flags=["hypervisor"])
    assert software.accelerator == "qemu" and "neither VT-x nor AMD-V" in software.why_no_kvm


def test_arms_keep_off_the_small_cores_of_a_hybrid_cpu():
    host = survey(siblings=["0-1", "0-1", "2-3", "2-3", "4", "5", "6", "7"])
    assert place(host, 1, 1, 0).arms == (2,)
    assert host.facts.smt is True and survey().facts.smt is False


def test_the_cpu_is_named_by_the_firmware_or_else_by_its_numbers():
    assert survey(brand="Intel(R) Core(TM) i9-12900K ").cpu_model == "Intel(R) Core(TM) i9-12900K"
    for brand in (None, "pc-q35-7.2"):
        assert survey(brand=brand).cpu_model == "Intel family 6 model 151 stepping 2"
    assert survey().facts.microcode == "0x2c"
