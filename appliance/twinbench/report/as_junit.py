"""The result as JUnit XML, for a CI server: a suite for each run, a case for each comparison."""

from collections.abc import Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from twinbench.analysis.capacity.advice import advise
from twinbench.analysis.contrasts import find_shared
from twinbench.analysis.decision import decide
from twinbench.analysis.result import Result
from twinbench.analysis.rows import Row
from twinbench.report.contrasts import state_contrasts
from twinbench.report.decision import WORDS, state_decision
from twinbench.report.finding import state_finding
from twinbench.report.fleet_wording import state_total
from twinbench.report.wording import (
    format_command,
    format_figures,
    name_interaction,
    name_pair,
    word_verdict,
)
from twinbench.stats.figures import format_change, format_interval, format_share
from twinbench.text import one_line, printable

_COUNTED = {"tests": "", "failures": "/failure", "errors": "/error", "skipped": "/skipped"}


def render(results: Sequence[Result]) -> str:
    root = Element("testsuites", name="twinbench")
    between = state_contrasts(results, find_shared(results)) if results[1:] else []
    root.extend([_suite(result, between) for result in results])
    for element in (root, *root):
        for name, child in _COUNTED.items():
            element.set(name, str(len(element.findall(f".//testcase{child}"))))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}'


def _suite(result: Result, between_runs: Sequence[str]) -> Element:
    spec, seconds = result.spec, f"{sum(result.round_seconds):.3f}"
    suite = Element("testsuite", name=one_line(f"{spec.plan.title} ({spec.id})"), time=seconds)
    suite.set("timestamp", one_line(spec.created[:19]))
    if not result.imported:
        suite.set("hostname", one_line(spec.host.hostname if spec.host else spec.host_name))
    ruling, advice = decide(result), advise(result)
    facts: dict[str, str] = {"decision": ruling.decision, "run": spec.id}
    facts |= {"state": result.status.state, "rounds": str(result.rounds)}
    facts |= {"command": format_command(spec)} | {each.name: each.text for each in result.labels}
    facts |= {"between_runs": " ".join(between_runs)} if between_runs else {}
    if totals := [state_total(each, len(advice.totals) > 1) for each in advice.totals]:
        facts["fleet"] = " ".join(totals)
    properties = SubElement(suite, "properties")
    for name, value in facts.items():
        SubElement(properties, "property", name=name, value=one_line(value))

    labels = "".join(f" [{label.name.upper()}]" for label in result.labels)
    if failure := result.status.failure:
        _add_case(suite, "run", spec.id, "error", f"{failure.message} {failure.hint or ''}")
    elif result.status.state == "interrupted":
        _add_case(suite, "run", spec.id, "error", "The run was interrupted.")
    for arm in ruling.crashing if result.gate else ():
        _add_case(suite, "run", f"arm {arm}", "failure", "It crashes where the control does not.")
    for row in result.judged_rows:
        change, interval = format_figures(row)
        message = f"{word_verdict(row)}: {row.metric.name} {change} ({interval})"
        message += f"; {row.judgement.doubt}" if row.judgement.doubt else ""
        message += f"; the limit is {format_share(result.limit)}" if result.gate else ""
        group, outcome = name_pair(row.comparison), _outcome(result, row)
        _add_case(suite, group, row.label, outcome, message + labels)
    for each in result.interactions:
        judgement = each.judgement
        figures = f"{format_change(judgement.change)} ({format_interval(judgement.interval)})"
        outcome = "skipped" if judgement.verdict == "undecided" else None
        message = f"{judgement.verdict}: {figures}{labels}"
        _add_case(suite, name_interaction(each), each.point.label, outcome, message)
    sentences = [f"{WORDS[ruling.decision]}.", *state_decision(result, ruling)]
    sentences += state_finding(result, advice).sentences
    SubElement(suite, "system-out").text = printable(" ".join(sentences))
    SubElement(suite, "system-err").text = printable("\n".join(result.warnings))
    return suite


def _outcome(result: Result, row: Row) -> str | None:
    """With a gate, the failures are those that it does not pass."""
    gate, decision = result.gate, row.judgement.decide(result.limit)
    if gate and (decision == "no-go" or (gate.strict and decision != "go")):
        return "failure"
    if not row.judgement.rounds:
        skipped = result.live or row.point.workload in result.status.skipped
        return "skipped" if skipped else "error"
    if gate is None:
        return {"worse": "failure", "undecided": "skipped"}.get(row.judgement.verdict)
    return None if decision == "go" else "skipped"


def _add_case(suite: Element, group: str, name: str, outcome: str | None, message: str) -> None:
    case = SubElement(suite, "testcase", classname=one_line(group), name=one_line(name))
    if outcome:
        SubElement(case, outcome, message=one_line(message))
    SubElement(case, "system-out").text = one_line(message)
