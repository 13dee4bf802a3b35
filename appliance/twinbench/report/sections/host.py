"""The machine under the arms."""

from collections.abc import Iterator

from twinbench.analysis.result import Result
from twinbench.mitigations.exposure import find_exposures
from twinbench.plan.units import format_size
from twinbench.report.blocks import Block, Code, Facts, Paragraph
from twinbench.report.placement_map import draw_host

TITLE = "Host"


def write(result: Result) -> Iterator[Block]:
    """A host that was reached from elsewhere has few facts."""
    if result.imported:
        return
    unknown = dict.fromkeys(("governor", "kernel", "exposed to"), "unknown")
    host, facts = result.spec.host, result.host
    if not host:
        yield Facts({"name": result.spec.host_name, "CPU": "unknown", **unknown})
        return
    places = {"arms": host.placement.arms, "driver": host.placement.driver}
    if result.spec.measured.driver is None:
        del places["driver"]
    drawn = draw_host(host)
    exposures = find_exposures(facts.vulnerabilities or {})
    terms = {
        "name": host.hostname,
        "CPU": host.cpu_model,
        "CPUs": facts.cpus,
        "SMT": {True: "on", False: "off", None: None}[facts.smt],
        "microcode": facts.microcode,
        "governor": facts.governor,
        "memory": facts.memory and format_size(facts.memory),
        "kernel": facts.kernel,
        "command line": facts.cmdline,
        "exposed to": ", ".join(
            each.name + " (partly)" * (each.protection != "exposed")
            for each in exposures
            if each.rank
        ),
        "guests run on": f"{host.accelerator}{', emulated' * bool(result.spec.emulated)}",
        "Xen": host.xen and f"{host.xen.version} {host.xen.cmdline}",
        "pinned to CPUs": "; ".join(
            f"{name} {', '.join(map(str, cpus))}"
            for name, cpus in places.items()
            if cpus and not drawn
        ),
        "storage": host.storage,
        "versions": ", ".join(f"{name} {version}" for name, version in host.versions.items()),
    }
    # Left out, they would read as nothing to report.
    if host.facts and not host.facts.kernel:
        terms |= unknown
    yield Facts({term: str(value) for term, value in terms.items() if value})
    if drawn:
        yield Paragraph("Placement, with a column for each core and a row for each thread:", "note")
        yield Code("\n".join(drawn))
    if host.by_boot:
        yield Paragraph("The host rebooted for each arm. This is how the run found it.", "note")
