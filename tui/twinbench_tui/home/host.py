"""This host, in a few lines or in full."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from textual.content import Content

from twinbench.host.facts import read_facts, read_vulnerabilities
from twinbench.mitigations.states import Mitigation, describe
from twinbench.model.check import Check
from twinbench.service.doctor import checks
from twinbench_tui import styles
from twinbench_tui.content import hanging, left, line
from twinbench_tui.dialogs.page import Item
from twinbench_tui.findings import SIGNS, list_findings, sum_up

_STATES = {"on": styles.ACTIVE, "off": styles.CAUTION, "unknown": styles.CAUTION}
_LABEL = 13


@dataclass(frozen=True)
class ThisHost:
    name: str
    cpu: str
    mitigations: dict[str, Mitigation]
    findings: list[Check]
    noise_checked: bool

    def finding(self, name: str) -> Check | None:
        return next((each for each in self.findings if each.name == name), None)


def read_host(measuring: bool) -> ThisHost:
    """For a worker's thread."""
    facts = read_facts()
    return ThisHost(
        name=f"{facts.hostname}, Linux {facts.kernel}",
        cpu=f"{facts.cpus} x {facts.cpu_model or 'unknown CPU'}",
        mitigations=describe(read_vulnerabilities()),
        findings=checks.examine(None, with_noise=not measuring),
        noise_checked=not measuring,
    )


def draw_host(host: ThisHost | None, width: int, in_full: bool) -> list[Content]:
    if host is None:
        return [line("Looking at this host…", styles.MUTED)] + [Content()] * 4
    accelerator = host.finding("accelerator") or host.finding("libvirt")
    images = host.finding("images")
    brief = [
        (line("cpu", styles.MUTED), line(host.cpu)),
        (line("accelerator", styles.MUTED), _state(accelerator)),
        (line("mitigations", styles.MUTED), _count_mitigations(host)),
        (line("images", styles.MUTED), _state(images)),
        (line("doctor", styles.MUTED), sum_up(host.findings)),
    ]
    if not in_full:
        return [left(name, _LABEL) + text for name, text in brief]
    lines = []
    for item in (*brief, Content(), *describe_host(host)):
        if isinstance(item, Content):
            lines += item.wrap(width) or [item]
        else:
            lines += hanging(*item, _LABEL if item in brief else 27, width)
    return lines


def describe_host(host: ThisHost) -> Iterator[Item]:
    yield line("What doctor found", styles.STRONG)
    yield from list_findings(host.findings)
    if not host.noise_checked:
        yield line("Noise is not checked while a run is measuring.", styles.MUTED)
    yield Content()
    yield line("This host's mitigations", styles.STRONG)
    for name, mitigation in sorted(
        host.mitigations.items(), key=lambda each: each[1].state == "not-affected"
    ):
        style = _STATES.get(mitigation.state, styles.MUTED)
        yield line(name, style), line(mitigation.text, style)


def _state(finding: Check | None) -> Content:
    if finding is None or finding.level == "ok":
        return line(finding.state if finding else "unknown")
    sign, style = SIGNS[finding.level]
    return line(f"{sign} {finding.state}", style)


def _count_mitigations(host: ThisHost) -> Content:
    counts = Counter(each.state for each in host.mitigations.values())
    words = (f"{count} {state.replace('-', ' ')}" for state, count in sorted(counts.items())[::-1])
    return line(", ".join(words) or "this kernel lists none")
