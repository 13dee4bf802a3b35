"""The start of a round: every arm boots afresh, and must prove what it is before any trial."""

import time
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from twinbench.build.boot_files import kernel_folders, name_kernel
from twinbench.errors import RefusedError
from twinbench.execution.checker import run_checker
from twinbench.execution.module_parameters import with_parameters
from twinbench.execution.runtimes import with_runtime
from twinbench.execution.sysctls import with_sysctls
from twinbench.execution.together import side_by_side
from twinbench.host.secrets import read_secrets
from twinbench.machines.protocols import Lab, Machine
from twinbench.machines.replies import REPLY_SECONDS, Missing, Parameters, run_command
from twinbench.mitigations.observation import Observation
from twinbench.mitigations.words import Word, holds
from twinbench.model.records import Boot
from twinbench.model.spec import Spec
from twinbench.plan.model import Arm, Comparison, Plan
from twinbench.text import printable
from twinbench.verify.arms import verify_arm, verify_pair
from twinbench.verify.host import verify_host_pair
from twinbench.verify.ignored import find_ignored
from twinbench.verify.outcomes import Problem
from twinbench.verify.refusals import Refusal, refuse
from twinbench.verify.tidy import tidied

DRIVER = "(driver)"  # no arm can have this name
_SETUP_SECONDS = 900


def boot_machines(
    spec: Spec, lab: Lab, guests: Mapping[str, Sequence[Machine]], earlier: Mapping[str, Boot]
) -> dict[str, Boot]:
    """In that order, and leaves them paused. `earlier` holds each arm's last boot in this run."""
    started, built = time.monotonic(), spec.built
    assert built
    named = {machine: name for name, machines in guests.items() for machine in machines}
    for machine in named:
        machine.start()

    def examine(arm: Arm, machine: Machine, seen: Observation) -> Boot:
        _check_programs(spec, arm, machine)
        seen = tidied(seen, arm.env).changed(setup_done=_run_setup(spec.plan, arm, machine))
        seen = with_sysctls(seen, spec.plan, arm, machine)
        seen = with_runtime(seen, spec.plan, arm, machine)
        asked = name_kernel(arm)
        kernel = built.kernels[asked].release if asked else None
        folder = kernel_folders(built).get(asked or "")
        seen = with_parameters(seen, spec.plan.arms, arm, partial(_ask_parameters, machine), folder)
        boot = Boot(
            arm=arm.name,
            seconds=time.monotonic() - started,
            observation=seen,
            verification=verify_arm(arm, seen, kernel=kernel),
            checker=earlier[arm.name].checker if arm.name in earlier else None,
        )
        if spec.plan.checker and boot.checker is None and machine is lab.arms[arm.name]:
            return boot.changed(checker=run_checker(machine))
        return boot

    def finish(machine: Machine) -> Boot | None:
        seen, name, boot = machine.finish_boot(), named[machine], None
        if name != DRIVER:
            arm = spec.plan.arm(name)
            is_neighbour = machine in lab.neighbours.get(name, ())  # which has no card
            boot = examine(arm.changed(hash_key=None) if is_neighbour else arm, machine, seen)
        machine.set_paused(True)
        return boot

    boots: dict[str, Boot] = {}
    for boot in filter(None, side_by_side(finish, named, named)):
        first = boots.get(boot.arm)
        if not first or (boot.verification.problems and not first.verification.problems):
            others = len(lab.neighbours.get(boot.arm, ()))
            boots[boot.arm] = boot.changed(copies=len(guests[boot.arm]) - others, neighbours=others)
    return boots


def refuse_unverified(spec: Spec, boots: Mapping[str, Boot]) -> None:
    """Where the host reboots for each arm, some may not have been up yet."""
    # Between a bisection's ends, arms that are alike in effect are simply both good, or both bad.
    plan, must_differ = spec.plan, not spec.step or spec.step.question.kind == "ends"
    problems = [
        Refusal((arm.name,), problem)
        for arm in plan.arms
        if arm.name in boots
        for problem in boots[arm.name].verification.problems
    ] or [
        Refusal((pair.control, pair.arm), problem)
        for pair in (_list_pairs(plan) if must_differ else ())
        if pair.control in boots and pair.arm in boots
        for problem in _verify_boots(plan, boots[pair.control], boots[pair.arm])
    ]
    refuse(plan.source, problems)


def warn_of_ignored_words(plan: Plan, boots: Mapping[str, Boot]) -> Iterator[str]:
    """Those that set arms apart, beside others that act. They would share the credit."""
    for name, boot in boots.items():
        for word in find_ignored(plan.arm(name), boot.observation):
            if not all(holds(arm.cmdline, Word(word.setting)) for arm in plan.arms):
                yield f"In arm {name}, {word.setting} has no part in the result. {word.reason}"


def _list_pairs(plan: Plan) -> list[Comparison]:
    """An interaction is no answer unless its second factor took effect too."""
    crossed = (Comparison(control=x.first.arm, arm=x.second.arm) for x in plan.interactions)
    return list(dict.fromkeys([*plan.comparisons, *(x for x in crossed if x.control != x.arm)]))


def _verify_boots(plan: Plan, first: Boot, second: Boot) -> Iterator[Problem]:
    control, arm = plan.arm(first.arm), plan.arm(second.arm)
    yield from verify_pair(
        control, first.observation, arm, second.observation, (first.host, second.host)
    )
    # A metal arm's `cmdline` has just been compared with the other arm's.
    if first.host and second.host and control.host_cmdline != arm.host_cmdline:
        yield from verify_host_pair(control, first.host, arm, second.host)


def _ask_parameters(machine: Machine, names: list[str]) -> Parameters:
    return machine.agent.call("read_parameters", Parameters, REPLY_SECONDS, names=names)


def _run_setup(plan: Plan, arm: Arm, machine: Machine) -> bool:
    if arm.setup is None:
        return False
    env = arm.env | read_secrets(plan)
    finished = run_command(machine.agent, arm.setup, env=env, timeout=_SETUP_SECONDS, keep="boot")
    if finished.status:
        hint = "Correct the command. It runs as root, under sh, with no network."
        error = RefusedError(f"The setup of arm {arm.name} {finished.describe_failure()}", hint)
        # What it printed is as private as its commands.
        error.public = RefusedError(f"The setup of arm {arm.name} {finished.ending}.", hint)
        error.arm = arm.name
        raise error
    return True


def _check_programs(spec: Spec, arm: Arm, machine: Machine) -> None:
    needed = {name: point.workload for point in spec.points for name in point.definition.requires}
    found = machine.agent.call("find_missing", Missing, REPLY_SECONDS, programs=list(needed))
    if missing := [f"{name} (for {needed[name]})" for name in needed if name in found.missing]:
        raise RefusedError(
            printable(f"Arm {arm.name} lacks {', '.join(missing)}."),
            "Use an image that has them, or leave those workloads out.",
        )
