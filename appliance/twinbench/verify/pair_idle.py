"""A switch that sets two arms apart must act on their work, and not only on a line in sysfs."""

from collections.abc import Iterator, Sequence

from twinbench.mitigations.idle import Idle, why_idle
from twinbench.mitigations.switches import SWITCHES, VERW, read_requests
from twinbench.verify.outcomes import ArmSeen, Problem, against
from twinbench.verify.pair_linux import departures


def find_idle_switches(control: ArmSeen, arm: ArmSeen, hosts: bool = False) -> Iterator[Problem]:
    """With `hosts`, the two are kernels beneath the guests that are measured."""
    sides = control, arm
    ours, theirs = (departures(side.asked.cmdline) for side in sides)
    differing = [name for name in SWITCHES if ours.get(name) != theirs.get(name)]
    threads_went = control.seen.vcpus != arm.seen.vcpus and control.asked.vcpus == arm.asked.vcpus
    if "mitigations" in differing or threads_went:
        return
    for name in differing:
        found = [why_idle(name, side.seen, hosts or _runs_guests(side)) for side in sides]
        idle = next(filter(None, found), None)
        if idle is None or idle.rests_on in differing:
            continue
        others = (side for side, why in zip(sides, found, strict=True) if why is None)
        group = VERW if name in VERW else (name,)
        if not any(SWITCHES[x].state(side.seen) == "on" for side in others for x in group):
            requests = (read_requests(side.asked.cmdline).get(name) for side in sides)
            words = [request.text if request else "" for request in requests]
            yield Problem(setting=against(*words), reason=idle.reason, fix=_mend(idle, words))


def _runs_guests(side: ArmSeen) -> bool:
    return not {"vmx", "svm"}.isdisjoint(side.asked.cpu.add)


def _mend(idle: Idle, words: Sequence[str]) -> str:
    if idle.rests_on:
        return f"Add {idle.rests_on}=off to price the two together, or remove it."
    if idle.paid == "nowhere":
        return "Remove it: neither `cmdline` nor `host_cmdline` can show a cost."
    nested = " If the workload runs guests itself, add +vmx or +svm to the arms' `cpu`."
    return (
        "To price it, boot the host from the appliance and give a guest's arm "
        f'host_cmdline = "{words[1] or words[0]}".{nested * (idle.paid == "for guests")}'
    )
