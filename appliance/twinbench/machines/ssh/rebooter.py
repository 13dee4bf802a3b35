"""A machine is booted once for each arm, while the runner stays up and watches."""

import secrets
from collections.abc import Callable, Mapping
from pathlib import Path

from twinbench.errors import MachineError, SshError
from twinbench.machines.ssh.cmdline import join_cmdlines
from twinbench.machines.ssh.held import HeldMachine
from twinbench.model.host import HostFacts
from twinbench.model.records import Attempt
from twinbench.model.spec import Spec
from twinbench.plan.model import Arm


class SshRebooter:
    kernel = None

    def __init__(self, uri: str, held: Mapping[str, HeldMachine]) -> None:
        self._uri, self._held = uri, held

    def boot_for(
        self, run_file: Path, spec: Spec, attempt: Attempt, checkpoint: Callable[[], None]
    ) -> None:
        assert spec.built
        arm, token = spec.plan.arm(attempt.arms[0]), secrets.token_hex(4)
        machine = self._held[arm.machine or self._uri]
        machine.about = f"{machine.name} for arm {arm.name}"
        machine.reconnect()
        words = join_cmdlines(machine.setup.facts.cmdline or "", arm.cmdline)
        answer = machine.reboot(
            token=token,
            words=[f"twinbench.once={token}", *words],
            kernel=arm.kernel and spec.built.kernels[arm.kernel].folder,
            microcode=arm.microcode and spec.built.microcode[arm.microcode].folder,
        )
        if answer.unused:
            raise SshError(
                f"The boot loader of {machine.name} passed over the boot of arm {arm.name}.",
                "It may be unable to write its environment block, or another one may boot the "
                "machine, or kexec may. Watch the console during a reboot.",
                may_pass=False,
            )
        if answer.token != token:
            cause = (
                f"Arm {arm.name} did not boot, and {machine.name} came back with its own default"
            )
            hint = "Its kernel panicked or could not be loaded. Check its `kernel` and `cmdline`."
            raise MachineError(cause, hint, "panicked", arm.name, "    (SSH cannot show it)")

    def take_attempt(self, run_file: Path) -> None:
        return None

    def read_facts(self, arm: Arm) -> HostFacts:
        return self._held[arm.machine or self._uri].read_facts()
