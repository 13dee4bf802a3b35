"""A guest ready for its first trial, beside other ways to boot the same kernel."""

import os
import shutil
import statistics
import sys
import time
from collections import defaultdict
from pathlib import Path

from tests.bench.figure import Figure, ratio
from tests.bench.viewing import on_terminal
from twinbench.build.disks import make_file_system
from twinbench.build.image import find_image
from twinbench.build.kernel_sources import find_image_source
from twinbench.machines.libvirt.guest import EMULATED_MODEL, kernel_cmdline
from twinbench.model.requests import RunOptions
from twinbench.planning.proposal import propose
from twinbench.process import run_program
from twinbench.service.plans import plan_for_cmdlines
from twinbench.service.probing import open_lone_machine

REPEATS = 5


def measure(work):
    proposal = propose(plan_for_cmdlines("", "", ["compute"]), RunOptions(), None)
    arm, times = proposal.plan.arms[0], defaultdict(list)
    with open_lone_machine(proposal, arm.name, lambda *_: None, lambda: None) as guest:
        context = guest.context
        image, kernel = context.files.image.folder, context.files.kernels["default"]
        kvm = arm.virt == "kvm"
        qemu = [
            *("qemu-system-x86_64", "-nodefaults", "-display", "none", "-serial", "stdio"),
            *("-accel", "kvm" if kvm else "tcg", "-cpu", "host" if kvm else EMULATED_MODEL),
            *("-smp", str(arm.vcpus), "-m", str(arm.memory >> 20)),
            *("-kernel", kernel / context.kernel_image(None, unpacked=not kvm)),
            *("-append", kernel_cmdline("ttyS0", "")),
        ]
        others = {
            ("NOTHING",): [*qemu, "-initrd", idle_initramfs(image, work)],
            ("MOUNTED", "PYTHON"): [*qemu, *bare_image(image, kernel, work)],
            ("to exit)",): virtme(proposal, arm, work),
        }
        for repeat in range(REPEATS + 1):
            started = time.monotonic()
            guest.start()
            guest.finish_boot()
            times["ours"].append(time.monotonic() - started)
            guest.stop()
            for words, command in others.items():
                for word, seconds in zip(words, time_until(command, words), strict=True):
                    times[word].append(seconds)
            if not repeat:  # it filled the caches
                times.clear()
    ours, nothing, mounted, python, theirs = map(statistics.median, times.values())
    yield ratio("Ready for a trial, against QEMU and an idle init", ours, nothing, 2)
    yield Figure("  That QEMU, once it has mounted the image", f"{mounted / nothing:.2f}x")
    yield Figure("  Once it has also started a bare Python", f"{python / nothing:.2f}x")
    yield ratio("Ready for a trial, against virtme-ng", ours, theirs, 1)


def idle_initramfs(image, work):
    (tree := work / "idle").mkdir()
    shutil.copy(image / "busybox", tree)
    (tree / "init").write_text("#!/busybox sh\necho NOTHING\nread -r _\n")
    for file in tree.iterdir():
        file.chmod(0o755)
    run_program(["sh", "-c", "find . | cpio --quiet -o -H newc -O ../idle.cpio"], cwd=tree)
    return work / "idle.cpio"


def bare_image(image, kernel, work):
    """Our disks and drivers, with neither libvirt nor the agent."""
    (boot := work / "payload" / "boot").mkdir(parents=True)
    (boot / "lean-init").write_text("echo MOUNTED; /usr/bin/python3 -S -c 'input(\"PYTHON\")'\n")
    make_file_system(boot.parent, work / "payload.img", "payload")
    return (
        *("-initrd", kernel / "initramfs", "-snapshot"),
        *("-drive", f"if=virtio,format=qcow2,file={image / 'disk.qcow2'}"),
        *("-drive", f"if=virtio,format=raw,file={kernel / 'modules.img'}"),
        *("-drive", f"if=virtio,format=raw,file={work / 'payload.img'}"),
    )


def virtme(proposal, arm, work):
    """To the end of its init, on this host's own file system."""
    image = find_image(proposal.image)
    (root := work / "kernel").mkdir()
    kernel, modules, _ = find_image_source("default", image).unpack(root)
    (root := work / "virtme").mkdir()
    (root / "lib/modules").mkdir(parents=True)
    modules.rename(root / "lib/modules" / modules.name)
    (root / "boot").mkdir()
    kernel = kernel.rename(root / "boot" / kernel.name)
    run_program(["depmod", "-b", root, modules.name])
    return [
        *(Path(sys.executable).with_name("vng"), "--run", kernel),
        *("--busybox", image.folder / "busybox", "--cpus", str(arm.vcpus)),
        *("--memory", f"{arm.memory >> 20}M", *(() if arm.virt == "kvm" else ("--disable-kvm",))),
    ]


def time_until(command, words):
    """When each of `words` appeared on the command's terminal."""
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    started = time.monotonic()
    with on_terminal(command, os.environ | {"PATH": path}) as terminal:
        painted = b""
        for word in words:
            if word.encode() not in painted:
                painted = terminal.sees(word)
            yield time.monotonic() - started
