"""The machines under the arms and the driver."""

from collections.abc import Iterator, Mapping, Sequence

from twinbench.analysis.result import Result
from twinbench.mitigations.exposure import find_exposures
from twinbench.model.host import HostFacts, HostSetup, MachineSetup
from twinbench.plan.model import Arm
from twinbench.plan.ssh_address import name_machine
from twinbench.plan.units import format_size
from twinbench.report.blocks import Block, Code, Facts, Paragraph
from twinbench.report.machines import STEAL, list_usage
from twinbench.report.placement_map import draw_host

TITLE = "Host"

# Left out, they would read as nothing to report.
_UNKNOWN = dict.fromkeys(("governor", "kernel", "exposed to"), "unknown")


def write(result: Result) -> Iterator[Block]:
    if result.imported:
        return
    if not (host := result.spec.host):
        yield Facts({"name": result.spec.host_name, "CPU": "unknown", **_UNKNOWN})
        return
    arms = result.spec.plan.arms
    if not host.machines:
        yield _describe_host(result, host)
    for machine in host.machines:
        own = [arm for arm in arms if host.machine_for(arm) is machine]
        storage = host.storage if machine is host.machines[0] else None
        yield _describe_machine("Machine", machine, _list_arms(result, own) | {"storage": storage})
    if host.driver:
        steal = {STEAL: host.driver.platform.hypervisor and "not recorded"}
        yield _describe_machine("Driver", host.driver, {**list_usage(result, arms), **steal})
    if drawn := draw_host(host):
        yield Paragraph("Placement, with a column for each core and a row for each thread:", "note")
        yield Code("\n".join(drawn))
    if host.by_boot:
        who = (
            "Each machine" if host.machines[1:] else f"The {'machine' if host.machines else 'host'}"
        )
        yield Paragraph(f"{who} rebooted for each arm. This is how the run found it.", "note")
    if host.in_turns:
        yield Paragraph("Its memory held one arm at a time, so they took turns by boot.", "note")


def _describe_host(result: Result, host: HostSetup) -> Facts:
    """One that was reached from elsewhere may have few facts."""
    places = {"arms": host.placement.arms, "driver": host.placement.driver}
    if result.spec.measured.driver is None:
        del places["driver"]
    terms = {
        "name": host.hostname,
        "CPU": host.cpu_model,
        **_list_facts(result.host),
        "guests run on": f"{host.accelerator}{', emulated' * bool(result.spec.emulated)}",
        "Xen": host.xen and f"{host.xen.version} {host.xen.cmdline}",
        "pinned to CPUs": "; ".join(
            f"{name} {', '.join(map(str, cpus))}"
            for name, cpus in places.items()
            if cpus and not host.placement.cores
        ),
        "storage": host.storage,
        "versions": ", ".join(f"{name} {version}" for name, version in host.versions.items()),
        **list_usage(result, result.spec.plan.arms),
    }
    return _as_facts(terms | (_UNKNOWN if host.facts and not host.facts.kernel else {}))


def _describe_machine(role: str, machine: MachineSetup, more: Mapping[str, object]) -> Facts:
    platform, facts = machine.platform, machine.facts
    terms = {
        "host name": facts.hostname,
        "hypervisor": platform.hypervisor or "none (bare metal)",
        "product": platform.product,
        "instance type": platform.instance_type,
        "distribution": platform.system,
        "CPU": facts.cpu_model or "unknown",
        **_list_facts(facts),
        **more,
    }
    return _as_facts(terms, f"{role} {name_machine(machine.uri)}")


def _list_arms(result: Result, arms: Sequence[Arm]) -> dict[str, object]:
    return {"arms": ", ".join(arm.name for arm in arms), **list_usage(result, arms)}


def _list_facts(facts: HostFacts) -> dict[str, object]:
    return {
        "CPUs": facts.cpus,
        "SMT": {True: "on", False: "off", None: None}[facts.smt],
        "microcode": facts.microcode,
        "governor": facts.governor,
        "memory": facts.memory and format_size(facts.memory),
        "kernel": facts.kernel,
        "command line": facts.cmdline,
        "exposed to": ", ".join(
            each.name + " (partly)" * (each.protection != "exposed")
            for each in find_exposures(facts.vulnerabilities or {})
            if each.rank
        ),
    }


def _as_facts(terms: Mapping[str, object], title: str = "") -> Facts:
    return Facts({term: str(value) for term, value in terms.items() if value}, title)
