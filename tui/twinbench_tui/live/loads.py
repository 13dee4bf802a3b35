"""Where each part of a run is at work and how busy it is, from what its runner has stored."""

from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from twinbench.analysis.result import ArmResult, Result
from twinbench.model.host import HostSetup
from twinbench.model.records import Trial
from twinbench.plan.siblings import lacks_host_threads
from twinbench.plan.ssh_address import name_machine
from twinbench.text import list_ranges

_LATEST = 8  # trials: the kernel's ticks are coarse for a single short one


class Part(NamedTuple):
    """An arm, the driver, dom0, the link or the host. None stands for not measured."""

    name: str
    cpus: str = ""
    load: float | None = None
    steal: float | None = None
    running: bool = False


def list_parts(result: Result) -> tuple[list[Part], list[Part]]:
    """The arms and the other parts, as the latest trials of the point under way found them."""
    host, activity = result.spec.host, result.status.activity
    if host is None:
        return [], []
    point = activity.point if result.status.state == "running" else None
    under_way = () if point is None else result.records.under_way.get(point, ())
    trials = [trial for trial in under_way if trial.elapsed]
    running = None if point is None else activity.arm
    arms = []
    for each in result.arms:
        name = each.arm.name
        own = [trial for trial in trials if trial.arm == name][-_LATEST:]
        load, steal = _mean_load(own, "arm"), _mean_steal(result, each, own)
        arms.append(Part(name, _place_arm(result, host, each), load, steal, name == running))
    others = list(_list_helpers(result, host, trials[-_LATEST:]))
    if running and activity.host_load is not None:
        others.append(Part("host", "all", activity.host_load))
    return arms, others


def _list_helpers(result: Result, host: HostSetup, trials: Sequence[Trial]) -> Iterator[Part]:
    if result.spec.measured.driver:
        if host.driver:
            where = name_machine(host.driver.uri)
        elif any(_is_placed_anew(result, each) for each in result.arms):
            where = ""
        else:
            where = list_ranges(host.placement.driver)
        yield Part("driver", where, _mean_load(trials, "driver"))
    for name in ("dom0", "link"):
        if (load := _mean_load(trials, name)) is not None:
            yield Part(name, load=load)


def _place_arm(result: Result, host: HostSetup, each: ArmResult) -> str:
    arm, machine = each.arm, host.machine_for(each.arm)
    if machine and arm.vcpus == machine.facts.cpus:
        return "all"
    if _is_placed_anew(result, each) or not host.placement.arms:
        return ""
    if machine:
        return list_ranges(machine.placement.arms[: arm.vcpus])
    copies = range(host.placement.count_guests(arm).copies)
    return list_ranges(cpu for copy in copies for cpu in host.placement.cpus_for(arm, copy))


def _is_placed_anew(result: Result, each: ArmResult) -> bool:
    """A host that boots without SMT has other CPUs than those that were stored."""
    return result.spec.reboots_host and lacks_host_threads(each.arm, result.spec.on_xen)


def _mean_load(trials: Iterable[Trial], part: str) -> float | None:
    loads = [load for trial in trials if (load := trial.load_of(part)) is not None]
    return fmean(loads) if loads else None


def _mean_steal(result: Result, each: ArmResult, trials: Sequence[Trial]) -> float | None:
    """A trial stores zero also where nothing counted it."""
    if not trials:
        return None
    if steal := fmean(trial.steal for trial in trials):
        return steal
    if each.arm.virt in ("machine", "metal"):  # there is no hypervisor, or it may not tell
        return None
    spec, guests = result.spec, each.boot.copies + each.boot.neighbours if each.boot else 1
    return None if spec.shares_cpus(each.arm.name, spec.points[trials[0].point], guests) else 0
