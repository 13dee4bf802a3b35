"""What a guest says about itself after boot."""

from pydantic import ConfigDict

from twinbench.plan.model import Frozen


class XenHost(Frozen):
    """The Xen that a guest runs on, as seen from its dom0."""

    version: str
    cmdline: str
    log: str = ""  # `xl dmesg`; empty where only libvirt can be asked


class Observation(Frozen):
    model_config = ConfigDict(frozen=True, extra="ignore")

    kernel: str  # uname -r
    kernel_build: str = ""  # uname -v
    cmdline: str  # /proc/cmdline
    virt: str  # kvm, qemu, xen-pv, xen-pvh, xen-hvm, metal or unknown
    cpu_model: str = ""
    cpu_flags: tuple[str, ...] = ()
    cpu_bugs: tuple[str, ...] = ()
    vulnerabilities: dict[str, str] = {}  # sysfs file name -> its line
    vcpus: int = 1  # online
    threads: int | None = None  # of them to a core
    memory: int = 0  # MemTotal in bytes, which is somewhat under what the guest was given
    kernel_log: str = ""  # the boot messages about parameters and mitigations
    disk_driver: str = ""  # of the root disk: virtio_blk, vbd, ...
    card_driver: str = ""  # of its link to the driver, if it has one
    huge_bytes: int = 0  # of the host's huge pages that its start took, which no guest can see
    sysctl: dict[str, str] = {}  # those that any arm sets, as they read once this arm's are set
    sysctl_errors: dict[str, str] = {}
    env: dict[str, str] = {}  # the arm's `env`, as a command in the guest sees it
    setup_done: bool = False  # the arm's `setup` ran and ended with status 0
    runtime: str = ""  # that a command found itself under, if any arm has one
    hash_key: str | None = None  # read back from the network card, if the arm set one
    parameters: dict[str, str] = {}  # MODULE.PARAMETER that any arm sets -> its value in sysfs
    unknown_parameters: tuple[str, ...] = ()  # those of this arm that nothing took
    xen: XenHost | None = None
