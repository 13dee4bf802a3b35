"""The arms cannot be up together: the host boots afresh for each, in alternating order."""

import contextlib
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager

from twinbench.build.boot_files import kernel_folders
from twinbench.execution.lab import open_run_lab
from twinbench.execution.module_parameters import with_parameters
from twinbench.execution.round import Round, gather_turns
from twinbench.execution.steering import Steering
from twinbench.execution.together import prepare_all
from twinbench.machines.protocols import Backend, HostKernel
from twinbench.model.records import Attempt, Boot, Trial
from twinbench.model.status import Activity
from twinbench.plan.host_settings import host_as_arm
from twinbench.plan.ssh_address import name_machine
from twinbench.store.writer import RunWriter
from twinbench.verify.host import verify_host
from twinbench.verify.microcode import Revisions, verify_microcode


class ByBoot:
    def __init__(self, writer: RunWriter, steering: Steering, backend: Backend) -> None:
        self._writer, self._steering, self._backend = writer, steering, backend
        self._host = backend.rebooter
        self._has_booted = False  # for the arm that is next

    def open(self) -> AbstractContextManager[None]:
        return contextlib.nullcontext()

    def take_unfinished(self) -> Attempt | None:
        attempt = self._host.take_attempt(self._writer.path)
        self._has_booted = attempt is not None
        return attempt

    def measure(self, attempt: Attempt) -> tuple[Sequence[Trial], float]:
        writer, steering, spec = self._writer, self._steering, self._writer.spec
        started = attempt.started - steering.paused_seconds
        for done, arm in enumerate(map(spec.plan.arm, attempt.arms)):
            if not self._has_booted:
                steering.between_trials()
                machine = spec.measured.host.machine_for(arm)
                where = name_machine(machine.uri) if machine else "the host,"
                detail = f"{where} for arm {arm.name}"
                writer.update(activity=Activity(phase="booting", detail=detail))
                writer.flush()
                rest = attempt.changed(
                    arms=attempt.arms[done:], started=started + steering.paused_seconds
                )
                self._host.boot_for(writer.path, spec, rest, steering.checkpoint)
            self._has_booted = False
            with open_run_lab(writer, steering, self._backend, (arm,)) as lab:
                prepare_all(lab)
                Round(writer, lab, steering, attempt).measure(self._add_host)
        trials = gather_turns(writer, attempt)
        return trials, max(time.time() - started - steering.paused_seconds, 0)

    def _add_host(self, boot: Boot) -> Boot:
        spec = self._writer.spec
        assert spec.built
        arm = spec.plan.arm(boot.arm)
        if self._host.kernel:
            boot = self._verify_kernel(boot, self._host.kernel)
        facts, earlier = self._host.read_facts(arm), self._writer.latest_boots().get(arm.name)
        revisions = Revisions(
            first=(earlier and earlier.microcode.first) or facts.microcode,
            offered=spec.built.microcode[arm.microcode].revisions if arm.microcode else (),
        )
        checked = verify_microcode(facts.microcode, revisions, boot.verification)
        return boot.changed(host_facts=facts, microcode=revisions, verification=checked)

    def _verify_kernel(self, boot: Boot, kernel: HostKernel) -> Boot:
        spec, found = self._writer.spec, self._writer.latest_host()
        assert spec.built and found and found.cpus
        arm = spec.plan.arm(boot.arm)
        asked, others = host_as_arm(arm), map(host_as_arm, spec.plan.arms)
        folder = kernel_folders(spec.built).get(asked.kernel or "")
        seen = with_parameters(kernel.observe(), others, asked, kernel.read_parameters, folder)
        release = spec.built.kernels[asked.kernel].release if asked.kernel else None
        checked = verify_host(arm, seen, boot.verification, kernel=release, usual_cpus=found.cpus)
        return boot.changed(host=seen, verification=checked)
