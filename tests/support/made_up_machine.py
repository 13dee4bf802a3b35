"""The files of someone's server, in a folder that the `remote` package takes for its root."""

import secrets

from twinbench.machines.ssh.survey import Description, read_description
from twinbench.remote import system
from twinbench.remote.describe import describe

RELEASE = "5.14.0-1.x86_64"
LOADER = "sys/firmware/efi/efivars/{}-4a67b082-0a4c-41cf-b6c7-440b29bb8c4f"
SOURCES_CUSTOM = "if [ -f ${config_directory}/custom.cfg ]; then source custom.cfg; fi\n"


class MadeUpMachine:
    """A Debian server with GRUB, and cores of two threads."""

    def __init__(self, root, monkeypatch, cores=4):
        self.root, self._monkeypatch = root, monkeypatch
        self.write(
            {
                "proc/cmdline": f"BOOT_IMAGE=/boot/vmlinuz-{RELEASE} root=UUID=1 ro quiet",
                "proc/cpuinfo": "model name : Made-up CPU\nflags : fpu pti\n\nmodel name : x",
                "proc/meminfo": "MemTotal: 16000000 kB\nMemAvailable: 15000000 kB",
                "proc/sys/kernel/osrelease": RELEASE,
                "proc/sys/kernel/hostname": root.name,
                "proc/sys/kernel/random/boot_id": secrets.token_hex(8),
                "sys/devices/system/cpu/online": f"0-{2 * cores - 1}",
                "sys/devices/system/cpu/vulnerabilities/meltdown": "Mitigation: PTI",
                "sys/fs/cgroup/cgroup.subtree_control": "cpu memory",
                "sys/fs/cgroup/init.scope/cgroup.freeze": "0",
                "etc/os-release": 'PRETTY_NAME="Made-up Linux 9"',
                f"boot/vmlinuz-{RELEASE}": "kernel",
                f"boot/initrd.img-{RELEASE}": "initrd",
                "boot/grub/grub.cfg": SOURCES_CUSTOM,
                "var/lib/other/file": "",
                "run/other": "",
            }
        )
        for cpu in range(2 * cores):
            siblings = f"{cpu % cores},{cpu % cores + cores}"
            self.write({f"sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list": siblings})
        self.mount()
        self.cards = [{"name": "eth0", "address": "10.0.0.2/24", "speed": 1000}]

    def write(self, files):
        for name, content in files.items():
            (path := self.root / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        self._monkeypatch.setattr(system, "ROOT", self.root)

    def mount(self, root="ext4", boot=None):
        lines = [f"1 0 8:2 / / rw - {root} sda2 rw", "2 1 0:9 / /sys/fs/cgroup rw - cgroup2 x rw"]
        lines += [f"3 1 8:1 / /boot rw shared:1 - {boot} sda1 rw"] * bool(boot)
        self.write({"proc/self/mountinfo": "\n".join(lines)})

    def set_variable(self, name, value):
        self.write({LOADER.format(name): bytes(4) + f"{value}\0".encode("utf-16-le")})

    def files(self, *folders):
        found = (path for folder in folders for path in (self.root / folder).rglob("*"))
        return {path: path.is_file() and path.read_bytes() for path in found}

    def survey(self, uri, **changes):
        self.write({})
        said = describe("", self.root / "var/lib/ours") | {"cards": self.cards} | changes
        return read_description(uri, Description.model_validate(said))
