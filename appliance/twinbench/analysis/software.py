"""The versions of the software that a run measured."""

from twinbench.analysis.result import Result
from twinbench.plan.model import RUNTIME_PACKAGES
from twinbench.workloads.definition import OWN_SOFTWARE

# Debian's packages behind a program that a workload requires, where their names differ.
_PACKAGES = {
    "7zr": ["7zip"],
    "named": ["bind9", "dnsperf"],
    "ovs-vswitchd": ["openvswitch-switch"],
    "postgres": ["postgresql"],
    "rsyslogd": ["rsyslog"],
    "tb-gateway": ["openjdk-21-jre-headless", "openjdk-25-jre-headless", "libnetty-java", "wrk"],
    "tb-logs": ["sqlite3"],
    "varnishd": ["varnish", "nginx", "wrk"],
}


def find_software(result: Result) -> dict[str, dict[str, str]]:
    """Each arm's packages with their versions. Empty where they are not known."""
    spec, stored = result.spec, result.hider.stored
    installed = spec.built.image.packages if spec.built else {}
    installed = {name.removesuffix(":amd64"): version for name, version in installed.items()}
    used = [x.definition for x in spec.points if x.definition.image != OWN_SOFTWARE]
    names = [name for each in used for x in each.requires for name in _PACKAGES.get(x, [x])]
    names += [*(name for each in used for name in each.packages), *["libc6"] * bool(used)]
    names += (RUNTIME_PACKAGES.get(arm.runtime, "") for arm in spec.plan.arms)
    images = {x.reference: x.digest for x in (stored.built.containers if stored.built else ())}
    of_image = {name: installed[name] for name in names if name in installed}
    found, hide = {}, result.hider.hide_in_text
    for arm, own in zip(spec.plan.arms, stored.plan.arms, strict=True):
        settings = result.records.settings.get(own.name)
        known = ({} if arm.image else of_image) | images | (settings.software if settings else {})
        found[arm.name] = {hide(name): hide(version) for name, version in known.items()}
    return found
