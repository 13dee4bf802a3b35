"""A whole emulated host, with real Xen or real KVM, in which twinbench itself runs."""

import base64
import contextlib
import io
import json
import shlex
import shutil
import subprocess
import tarfile
import threading
from pathlib import Path

import twinbench_tui
from tests.support.emulator import ALARM_CLOCK, NESTING_CPU
from twinbench import paths
from twinbench.build.definition import find_definition
from twinbench.build.disks import make_payload
from twinbench.build.kernel import build_with_kernel
from twinbench.machines.agent_client import AgentClient
from twinbench.machines.console import Console
from twinbench.machines.libvirt.guest import kernel_cmdline
from twinbench.machines.replies import run_command
from twinbench.process import run_program
from twinbench.report.formats import render
from twinbench.store.reader import Run
from twinbench.store.results import read_result

HERE = Path(__file__).parent
ENVIRONMENT = {
    "PYTHONPATH": "/mnt/source",
    "TWINBENCH_CACHE": "/mnt/cache",
    "TWINBENCH_HOME": "/root/home",
    "TWINBENCH_BOOT_SECONDS": "900",
}


class Rig:
    def __init__(self, agent, work):
        self._agent, self._work = agent, work

    def shell(self, command, timeout=1800):
        finished = run_command(
            self._agent, command, folder=".", env=ENVIRONMENT, timeout=timeout, keep="rig"
        )
        assert finished.status == 0, finished.output
        return finished.stdout

    def start_run(self, plan):
        """Detached, since a viewer would take much of this slow host's time."""
        self.shell(f"printf %s {shlex.quote(plan)} > /root/plan.toml")
        return self.twinbench("run /root/plan.toml --scale smoke --rounds 1 --detach")["run"]

    def wait_for_result(self, run):
        self.wait_for_end_of("twinbench[.]execution")
        return self.report(run)

    def report(self, run):
        """Read here, where Python starts in a moment."""
        packed = self.shell("tar -C /root/home/runs --exclude=.live -cz . | base64 -w0")
        with tarfile.open(fileobj=io.BytesIO(base64.b64decode(packed))) as archive:
            archive.extractall(self._work / "runs")
        with Run(self._work / "runs" / f"{run}.db") as stored:
            return json.loads(render("json", [read_result(stored)]))

    def wait_for_end_of(self, pattern):
        """Without polling by new processes, each of which costs an emulated dom0 a second."""
        self.shell(f"pidwait -f '{pattern}' || true")

    def twinbench(self, arguments):
        return json.loads(self.shell(f"python3 -m twinbench {arguments} --json"))


@contextlib.contextmanager
def boot_rig(work, hypervisor, hardware=(), words="", threads="single"):
    image, kernel = _build(str(HERE / "rig.toml"))
    overlay = work / "rig.qcow2"
    run_program(["qemu-img", "create", "-f", "qcow2", "-F", "qcow2", "-b", image.disk, overlay])
    disks = [overlay, kernel / "modules.img", make_payload(image, {}, work), _supplies(work)]
    command = [
        *("qemu-system-x86_64", "-nodefaults", "-display", "none", "-no-reboot"),
        *("-accel", f"tcg,thread={threads}", "-m", "6G", "-serial", f"file:{work / 'console.log'}"),
        *("-cpu", NESTING_CPU),
        *("-chardev", "stdio,id=agent,signal=off", "-device", "virtio-serial"),
        *("-device", "virtserialport,chardev=agent,name=twinbench"),
        *_boot_options(hypervisor, image, kernel, words),
        *hardware,
    ]
    for disk in disks:
        kind = "qcow2" if disk == overlay else "raw"
        shared = ",readonly=on" if disk.parent == kernel else ""
        command += ["-drive", f"file={disk},if=virtio,format={kind},cache=unsafe{shared}"]
    agent = AgentClient("The rig", Console(), lambda: None)
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as qemu:
        listener = threading.Thread(target=_listen, args=(qemu.stdout, agent), daemon=True)
        try:
            agent.attach(qemu.stdin.write)
            listener.start()
            agent.wait_for_greeting(600)
            rig = Rig(agent, work)
            rig.shell(f"mount /dev/vdd /mnt && sh /mnt/set-up.sh {hypervisor}")
            yield rig
        finally:
            qemu.kill()
            listener.join()
            for disk in (overlay, disks[-1]):
                disk.unlink()


def _build(name):
    image, kernel = build_with_kernel(find_definition(name), lambda _: None)
    return image, kernel.folder


def _boot_options(hypervisor, image, kernel, more):
    linux, initramfs = kernel / "vmlinux", kernel / "initramfs"
    if hypervisor == "kvm":
        words = kernel_cmdline("ttyS0", f"mitigations=off {more}")
        return *ALARM_CLOCK, "-kernel", linux, "-initrd", initramfs, "-append", words
    modules = f"{linux} {kernel_cmdline('hvc0', 'mitigations=off')},{initramfs}"
    words = "console=com1 loglvl=all no_timer_check bootscrub=off dom0_mem=2G,max:2G"
    # Its clock follows its instructions, or libxl's time limits would pass while dom0 works.
    # That does not suit KVM, whose guests then hardly get through their busy waits.
    clock = "-icount", "shift=1"
    return *clock, "-kernel", image.folder / "xen", "-initrd", modules, "-append", words


def _supplies(work):
    """A disk with this checkout, and a cache that has the base image."""
    root = work / "supplies"
    image, kernel = _build("base")
    for folder in (image.folder, kernel):
        shutil.copytree(folder, root / "cache" / folder.relative_to(paths.cache()))
    for package in (paths.DATA.parent, Path(twinbench_tui.__file__).parent):
        shutil.copytree(package, root / "source" / package.name)
    # Uploading these inside the rig takes many minutes. The payload still goes that way.
    volumes = {f"image-{image.digest[:16]}-disk.qcow2": image.disk}
    volumes |= {f"kernel-{kernel.name}-{file.name}": file for file in kernel.iterdir()}
    (root / "pool").mkdir()
    for name, file in volumes.items():
        (root / "pool" / name).hardlink_to(root / "cache" / file.relative_to(paths.cache()))
        (root / "pool" / f"{name}.whole").touch()
    for name in ("set-up.sh", "hold_kvm.py"):
        shutil.copy(HERE / name, root)
    run_program(["mke2fs", "-q", "-t", "ext4", "-d", root, work / "supplies.img", "6G"])
    shutil.rmtree(root)
    return work / "supplies.img"


def _listen(stream, agent):
    while data := stream.read(65536):
        agent.on_data(data)
    agent.on_end()
