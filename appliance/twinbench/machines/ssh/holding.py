"""Taking a run's machines, bringing them its files, and giving them back whatever happens."""

import contextlib
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from twinbench.build.boot_files import BootFiles, find_boot_files, microcode_folders
from twinbench.build.cache import digest_file
from twinbench.build.integrity import verify_folder
from twinbench.build.microcode import ARCHIVE
from twinbench.errors import Rebooting, RunEnded, SshError
from twinbench.machines.agent_client import Done
from twinbench.machines.protocols import LabRequest
from twinbench.machines.ssh.control import LONG_SECONDS
from twinbench.machines.ssh.held import HeldMachine
from twinbench.machines.ssh.lease import Terms
from twinbench.machines.ssh.refusals import uses_own_software
from twinbench.model.host import MachineSetup
from twinbench.progress import Update


@contextlib.contextmanager
def hold_machines(request: LabRequest) -> Iterator[dict[str, HeldMachine]]:
    """The arms' and the driver's, by their addresses."""
    spec, host = request.spec, request.spec.measured.host
    setups = list(filter(None, (*host.machines, host.driver)))
    held = {}
    with contextlib.ExitStack() as stack:
        # In one order for all runs, or two could each wait for the other.
        for setup in sorted(setups, key=lambda each: (each.facts.hostname or "", each.uri)):
            terms = Terms(run=spec.id, may_reboot=setup.uri in host.rebooted)
            held[setup.uri] = stack.enter_context(_hold(setup, terms, request))
        if held:
            assert spec.built
            files = find_boot_files(spec.built, request.workload_files, request.work)
            for machine in held.values():
                _supply(machine, files, request)
        yield held


@contextlib.contextmanager
def _hold(setup: MachineSetup, terms: Terms, request: LabRequest) -> Iterator[HeldMachine]:
    """A sweeper gives the machine back if this process is killed, or cannot wait for it."""
    machine = HeldMachine(setup, terms, request)
    ending: BaseException | None = None
    with _start_sweeper(setup.uri, terms) as dismiss:
        try:
            machine.take(lambda run: request.wait_behind([run], lambda: None))
            yield machine
        except BaseException as error:
            ending = error
            raise
        finally:
            patient = not (isinstance(ending, RunEnded) and ending.state == "interrupted")
            # If this machine reboots, its next runner wants all as it is.
            if isinstance(ending, Rebooting) or _give_back(machine, patient, request):
                dismiss()


def _give_back(machine: HeldMachine, patient: bool, request: LabRequest) -> bool:
    if not machine.was_taken:
        machine.close()
        return True
    try:
        machine.give_back(patient and not machine.is_lost)
    except SshError:
        request.warn(
            f"{machine.name} did not answer at the end, so it may still have twinbench's files "
            "or an arm's settings. It is tried again for a while in the background. Later, use "
            "`twinbench clean --remove --allow-reboot --connect` with its address."
        )
        return False
    return True


@contextlib.contextmanager
def _start_sweeper(uri: str, terms: Terms) -> Iterator[Callable[[], object]]:
    """It sets to work when its input ends, unless a line has dismissed it."""
    script = 'exec 3<&0; { read -r _ <&3 || exec "$@"; } &'  # so that it is no child of ours
    command = [sys.executable, "-P", "-m", f"{__package__}.sweep", uri, terms.model_dump_json()]
    watched, held = os.pipe()
    with os.fdopen(held, "wb", buffering=0) as pipe, os.fdopen(watched) as source:
        words = ["sh", "-c", script, "twinbench-sweeper", *command]
        subprocess.run(words, stdin=source, start_new_session=True, check=True)
        yield partial(pipe.write, b"\n")


def _supply(machine: HeldMachine, files: BootFiles, request: LabRequest) -> None:
    spec, host = request.spec, request.spec.measured.host
    assert spec.built
    if machine.token and machine.setup.uri not in host.rebooted:
        raise SshError(
            f"{machine.name} still runs with the settings of an earlier run's arm.",
            "Reboot it, then resume this run.",
            may_pass=False,
        )
    send = partial(_send, machine, request)
    machine.files["PAYLOAD"] = send("the workloads", files.payload, digest_file(files.payload))
    if not uses_own_software(spec.points):
        image = files.image
        machine.files["IMAGE"] = send("the image", image.disk, image.digest, *image.beneath)
    sent = (send("a container", disk, label) for label, disk in files.containers.items())
    machine.files["CONTAINERS"] = " ".join(sent)
    arms = [arm for arm in spec.plan.arms if host.machine_for(arm) == machine.setup]
    for name in dict.fromkeys(arm.kernel for arm in arms if arm.kernel):
        kernel = spec.built.kernels[name]
        for file, kind in (("bzImage", "kernel"), ("modules.img", "modules")):
            send(f"Linux {kernel.release}", files.kernels[name] / file, f"{kernel.folder}.{kind}")
        request.progress(Update(f"making an initrd for Linux {kernel.release} on {machine.name}"))
        terms = {"name": kernel.folder, "release": kernel.release}
        machine.control.ask("prepare_kernel", Done, LONG_SECONDS, **terms)
    for name in dict.fromkeys(arm.microcode for arm in arms if arm.microcode):
        verify_folder(folder := microcode_folders(spec.built)[name])
        send("microcode", folder / ARCHIVE, folder.name)


def _send(
    machine: HeldMachine, request: LabRequest, what: str, file: Path, name: str, *beneath: Path
) -> str:
    def on_sent(share: float) -> None:
        request.progress(Update(f"sending {what} to {machine.name}, {int(share * 10) * 10}%"))

    machine.control.send_file(file, name, on_sent, beneath)
    return name
