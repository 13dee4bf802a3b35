"""The machine under the arms."""

from collections.abc import Iterator

from twinbench.analysis.result import Result
from twinbench.mitigations.exposure import find_exposures
from twinbench.plan.units import format_size
from twinbench.report.blocks import Block, Facts, Paragraph

TITLE = "Host"


def write(result: Result) -> Iterator[Block]:
    """A host that was reached from elsewhere has few facts."""
    if result.imported:
        return
    bench, facts = result.spec.bench, result.host
    places = {"arms": bench.placement.arms, "driver": bench.placement.driver}
    if result.spec.driver is None:
        del places["driver"]
    exposures = find_exposures(facts.get("vulnerabilities") or {})
    terms = {
        "name": bench.hostname,
        "CPU": bench.cpu_model,
        "CPUs": facts.get("cpus"),
        "SMT": {True: "on", False: "off", None: None}[facts.get("smt")],
        "microcode": facts.get("microcode"),
        "governor": facts.get("governor"),
        "memory": facts.get("memory") and format_size(facts["memory"]),
        "kernel": facts.get("kernel"),
        "command line": facts.get("cmdline"),
        "exposed to": ", ".join(
            each.name + " (partly)" * (each.protection != "exposed")
            for each in exposures
            if each.rank
        ),
        "guests run on": f"{bench.accelerator}{', emulated' * bool(result.spec.emulated)}",
        "Xen": bench.xen and f"{bench.xen.version} {bench.xen.cmdline}",
        "pinned to CPUs": "; ".join(
            f"{name} {', '.join(map(str, cpus))}" for name, cpus in places.items() if cpus
        ),
        "storage": bench.storage,
        "versions": ", ".join(f"{name} {version}" for name, version in bench.versions.items()),
    }
    # Left out, they would read as nothing to report.
    if result.spec.request or (bench.facts and not bench.facts.get("kernel")):
        terms |= dict.fromkeys(("governor", "kernel", "exposed to"), "unknown")
    yield Facts({term: str(value) for term, value in terms.items() if value})
    if bench.by_boot:
        yield Paragraph("The host rebooted for each arm. This is how the run found it.", "note")
