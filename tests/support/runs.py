"""Run files with made-up trials, written the way a runner writes them.

with MadeUpRun(tmp_path / "a1b2c3d4.db", effects={"syscall": 0.1}) as run:  # live in here
    run.add_rounds(6)
    run.end("finished")
"""

import math
import os
import random
import time

from twinbench.analysis.deltas import find_deltas
from twinbench.mitigations.observation import Observation
from twinbench.model.host import HostFacts, HostSetup
from twinbench.model.image import Manifest
from twinbench.model.placement import Core, Placement
from twinbench.model.records import Boot, Trial
from twinbench.model.spec import Built, Measured, Member, Spec, StoredKernel
from twinbench.model.status import Activity, Budget, Status
from twinbench.plan.reader import read_plan
from twinbench.stats.schedule import schedule_trials
from twinbench.store.ownership import take_ownership
from twinbench.store.writer import RunWriter, create_run
from twinbench.verify.arms import verify_arm
from twinbench.workloads.expansion import expand
from twinbench.workloads.points import count_family

PAIR = """
title = "What does page-table isolation cost?"
arms.off.cmdline = "pti=off"
arms.on.cmdline = "pti=on"
workloads = [{name = "syscall"}, {name = "context-switch"}, {name = "compute"}]
stop.max_rounds = 8
"""

SIXTY_POINTS = """
[[workloads]]
name = "syscall-rate"
rate = [100, 300, 1000, 3000, 10000, 30000, 100000, 300000, 1000000, 3000000]
working_set = ["4KiB", "64KiB", "1MiB", "4MiB", "16MiB", "64MiB"]
trials = 4
warmup = 0
"""

EIGHT_ARMS = """
title = "Does the cost of isolation depend on size?"
factors.pti = {off.cmdline = "pti=off", on.cmdline = "pti=on"}
factors.size = {small.memory = "512M", large.memory = "2G"}
factors.cpus = {one.vcpus = 1, two.vcpus = 2}
"""

_NOWHERE = Built(
    image=Manifest(
        name="base", inputs="", built="", seconds=0, packer="", kernels={}, digests={}, packages={}
    ),
    kernels={"default": StoredKernel(folder="made-up", release="6.12.48+deb13-amd64")},
)
_USUAL = 1500.0001  # a round number that never varies would look like a coarse timer's
_BASE_CMDLINE = "console=ttyS0 root=/dev/vda rw init=/sbin/agent panic=-1 quiet"


def make_host(**changes):
    """A KVM host with four cores, unless `changes` say otherwise."""
    cores = [Core((cpu,), 0, False) for cpu in range(4)]
    fields = {
        "uri": "qemu:///session",
        "hostname": "bench",
        "cpu_model": "Made-up CPU",
        "accelerator": "kvm",
        "link": "udp",
        "placement": Placement(arms=(2, 3), driver=(1,), controller=(0,), cores=cores),
    }
    return HostSetup(**fields | changes)


def make_spec(run_id, folder, plan_text=PAIR, bench=None, seed=1, scale="smoke"):
    """The spec, and the workloads' files. `plan_text` may also be a PlanFile."""
    bench = bench or make_host()
    if isinstance(plan_text, str):
        plan = read_plan(plan_text, "made-up.toml")
    else:
        plan, plan_text = plan_text.plan, plan_text.text
    arms = tuple(
        arm.changed(
            virt="machine",
            vcpus=arm.vcpus or machine.facts.cpus,
            threads=1 + bool(machine.facts.smt),
        )
        if (machine := bench.machine_for(arm))
        else arm.changed(
            virt=bench.accelerator if arm.virt == "auto" else arm.virt,
            vcpus=arm.vcpus or 1,
            memory=arm.memory or 2**29,
        )
        for arm in plan.arms
    )
    expansion = expand(plan, folder, scale)
    spec = Spec(
        id=run_id,
        created="2026-01-02T03:04:05+00:00",
        version="0",
        command=("twinbench", "run", plan.source),
        plan_text=plan_text,
        plan=plan.changed(arms=arms),
        points=expansion.points,
        neighbours=expansion.neighbours,
        family=count_family(plan, expansion.points),
        scale=scale,
        origin=Measured(host=bench, build=_NOWHERE, seed=seed),
    )
    return spec, expansion.files


def make_boot(arm, **changes):
    """A guest on a CPU that Meltdown affects. `changes` replace parts of its observation."""
    isolated = "pti=off" not in arm.cmdline.split()
    fields = {
        "kernel": "6.12.48+deb13-amd64",
        "cmdline": f"{_BASE_CMDLINE} {arm.cmdline}".strip(),
        "virt": arm.virt,
        "cpu_flags": ("fpu", "pcid", "pti") if isolated else ("fpu", "pcid"),
        "cpu_bugs": ("cpu_meltdown",),
        "vulnerabilities": {"meltdown": "Mitigation: PTI" if isolated else "Vulnerable"},
        "vcpus": arm.vcpus,
        "memory": arm.memory - 40 * 2**20,
        "env": arm.env,
        "setup_done": arm.setup is not None,
    }
    seen = Observation(**fields | changes)
    return Boot(arm=arm.name, seconds=10, observation=seen, verification=verify_arm(arm, seen))


class MadeUpRun:
    """Owns the run until it is closed, so readers take it for live.

    `effects` maps a workload to its change in the second arm of every comparison, or is a function
    of a point and an arm. `noise` is the spread of trials; boots add a fifth of it. With a
    `host`, it is one of the runs whose ids differ only in their last two digits.
    """

    def __init__(
        self, path, plan=PAIR, *, bench=None, effects=None, noise=0.02, seed=1, host=None, **fields
    ):
        self.path = path
        self._lock = take_ownership(path)
        self.spec, files = make_spec(path.stem, path.parent, plan, bench, seed)
        own = {key: fields.pop(key) for key in Measured.model_fields if key in fields}
        self.spec = self.spec.changed(**{"origin": self.spec.origin.changed(**own)} | fields)
        if host:
            member = Member(group=path.stem[:-2], host=host)
            self.spec = self.spec.changed(member=member)
        stop = self.spec.plan.stop
        budget = Budget(rounds=stop.max_rounds or 20, seconds=stop.max_time)
        create_run(path, self.spec, Status(state="running", budget=budget), files)
        self.writer = RunWriter(path)
        self._effects, self._noise, self._random = effects or {}, noise, random.Random(seed)
        self._seed = seed
        self._round = self._attempt = 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        """Without `end` first, this is a runner that was killed."""
        if self._lock is not None:
            self.writer.close()
            os.close(self._lock)
            self._lock = None

    def add_rounds(self, count):
        for _ in range(count):
            self.begin_round()
            for point in self.spec.points:
                self.measure(point.index)
            self.complete_round()

    def begin_round(self, observed=None, facts=None):
        """`observed` maps an arm's name to what its guest reports differently."""
        self._round += 1
        facts = facts or HostFacts(hostname="bench")
        self._attempt = self.writer.begin_attempt(self._round, [], facts)
        for arm in self.spec.plan.arms:
            boot = make_boot(arm, **(observed or {}).get(arm.name, {}))
            self.writer.add_boot(self._attempt, boot)

    def measure(self, index, trials=None, problems=None):
        """One point's trials, or the first of them. `problems` maps an arm to why all its fail."""
        point, plan = self.spec.points[index], self.spec.plan
        count = trials or point.sizing.trials
        luck = {arm.name: self._random.gauss(0, self._noise / 5) for arm in plan.arms}
        steps = schedule_trials(
            list(luck),
            trials=count,
            warmup=point.sizing.warmup,
            seed=self._seed,
            round_number=self._round,
            point=index,
        )
        for step in steps:
            value = _USUAL * (1 + self._effect(point, plan.arm(step.arm)))
            value *= math.exp(self._random.gauss(luck[step.arm], self._noise))
            metrics = {metric.name: value for metric in point.definition.metrics}
            if plan.arm(step.arm).vcpus == 1:
                metrics.pop("core_imbalance", None)
            problem = (problems or {}).get(step.arm)
            trial = Trial(index, *step, time.time(), point.sizing.seconds, metrics, problem)
            self.writer.add_trial(self._attempt, trial)
        activity = Activity(
            phase="measuring",
            detail=f"arm {steps[-1].arm}, trial {count} of {point.sizing.trials}",
            point=index,
            arm=steps[-1].arm,
            steps_done=sum(each.sizing.trials for each in self.spec.points[:index]) + count,
            steps=sum(each.sizing.trials for each in self.spec.points),
        )
        self.writer.update(activity=activity)

    def complete_round(self, seconds=30):
        deltas = find_deltas(self.spec, self.writer.trials(self._attempt), finished=True)
        self.writer.complete_attempt(self._attempt, seconds, deltas)
        self.writer.update(activity=Activity(phase="booting"))

    def end(self, state="finished", failure=None):
        self.writer.discard_unfinished(state)
        self.writer.update(state=state, failure=failure)
        self.close()

    def _effect(self, point, arm):
        if callable(self._effects):
            return self._effects(point, arm)
        compared = any(pair.arm == arm.name for pair in self.spec.plan.comparisons)
        return self._effects.get(point.workload, 0) if compared else 0
