"""The appliance's folders under a temporary one. None of its programs runs on this machine."""

import json
import shutil

from twinbench.appliance import disks, network, scratch, set_up, status
from twinbench.build import definition
from twinbench.host import appliance
from twinbench.machines.metal import boot_menu, firmware

DISKS = [
    {"path": "/dev/sda", "size": 16e9, "model": "Stick", "tran": "usb"},
    {
        "path": "/dev/nvme0n1",
        "size": 960e9,
        "model": "Quick [b]disk",
        "serial": "S123",
        "children": [{"path": "/dev/nvme0n1p1", "fstype": "vfat", "label": "CIDATA"}],
    },
]
_BLANK = dict.fromkeys(("model", "serial", "tran", "ro", "fstype", "label", "uuid"))


class MadeUpAppliance:
    def __init__(self, root, monkeypatch):
        self.root, self.ran, self.disks = root, [], list(DISKS)
        self.on_reboot = lambda: None
        monkeypatch.setattr(appliance, "ROOT", root)
        for module in (boot_menu, disks, firmware, appliance, network, scratch, set_up, status):
            monkeypatch.setattr(module, "run_program", self._run)
        for module in (scratch, definition):
            monkeypatch.setattr(module, "BUILT_IN", root / "built-in")
        folders = "data/state data/ssh esp/grub etc/cloud proc stick/plans stick/workloads"
        for folder in (*folders.split(), "built-in/pool", "built-in/cache/images/full-1234"):
            (root / folder).mkdir(parents=True)
        for folder in (appliance.POOL, "sys/firmware/efi/efivars"):
            (root / folder).mkdir(parents=True)
        self.boot()

    def boot(self, orders=None, obey=True):
        """As GRUB does: the entry that was asked for, once."""
        once = self.root / "esp/grub/once.cfg"
        self.entry = once.read_text() if once.exists() and obey else ""
        once.unlink(missing_ok=True)
        (self.root / "proc/cmdline").write_text(self.entry.replace("'", ""))
        shutil.rmtree(appliance.at(appliance.THIS_BOOT), ignore_errors=True)
        appliance.at(appliance.THIS_BOOT).mkdir(parents=True)
        appliance.at(appliance.THIS_BOOT, "boot-disk").write_text("/dev/sda")
        appliance.at(appliance.THIS_BOOT, "orders.json").write_text(json.dumps(orders or {}))
        self.ran.clear()

    def has_run(self, *words):
        return any(set(words) <= set(command) for command in self.ran)

    def _run(self, command):
        self.ran.append(words := list(map(str, command)))
        if "reboot" in words:
            self.on_reboot()
        return {
            "lsblk": json.dumps({"blockdevices": list(map(_listed, self.disks))}),
            "efibootmgr": "Boot0001* ubuntu\nBoot0007* twinbench appliance\tHD(2)",
            "ip": '[{"addr_info": [{"local": "192.0.2.10"}, {}]}]',
            "ssh-keygen": "256 SHA256:made-up (ED25519)",
        }.get(words[0], "")


def _listed(device):
    children = [_BLANK | child for child in device.get("children", ())]
    return _BLANK | {"type": "disk"} | device | {"children": children}
