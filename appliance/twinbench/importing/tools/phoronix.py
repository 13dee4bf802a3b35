"""The Phoronix Test Suite's composite.xml."""

import json
import math
import re
from contextlib import suppress
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser

from twinbench.errors import InputError
from twinbench.importing.benchmarks import BenchmarkId, Results, named_for_unit
from twinbench.importing.measurements import MAX_ROWS, refuse_over
from twinbench.importing.tools.json_document import MAX_PARTS
from twinbench.plan.units import quoted
from twinbench.workloads.directions import Better

TOOL = "Phoronix Test Suite"

_MAX_DEPTH = 32
_LONGEST_NOTE = 1 << 16
_DIRECTIONS: dict[str, Better] = {"HIB": "higher", "LIB": "lower"}
_AS_WRITTEN = "Give the composite.xml of a result, as the suite wrote it."


class _ShallowTree(TreeBuilder):
    depth = 0

    def start(self, tag: str, attributes: dict[str, str], /) -> Element:
        self.depth += 1
        if self.depth > _MAX_DEPTH:
            raise ParseError("it is nested too deeply")
        return super().start(tag, attributes)

    def end(self, tag: str, /) -> Element:
        self.depth -= 1
        return super().end(tag)


def read(text: str, results: Results) -> None:
    results.tool = TOOL
    for result in _parse(text, results.name).iterfind("Result"):
        entries = result.findall("Data/Entry")
        title = _text(result, "Title") or _text(result, "Identifier")
        name = ": ".join(filter(None, (title, _text(result, "Description"))))
        proportion = _text(result, "Proportion").upper()
        if _text(result, "DisplayFormat") not in ("", "BAR_GRAPH") or proportion == "ABSTRACT":
            results.leave_out(name, "as a curve or a pass or fail")
        # Old releases gave a test's second result no identifier either, but its trials.
        elif not (_text(result, "Identifier") or any(_text(x, "RawString") for x in entries)):
            results.leave_out(name, "as derived from other results")
        else:
            quantity = named_for_unit(
                _text(result, "Scale") or "result", _DIRECTIONS.get(proportion)
            )
            traits = _traits(result)
            for entry in entries:
                subject = BenchmarkId(name, _text(entry, "Identifier"), traits=traits)
                if not _text(entry, "Value"):
                    results.add_trial(subject, {quantity: None}, _why_failed(entry))
                    continue
                for value in _trials(entry, name, results.name):
                    results.add_trial(subject, {quantity: value})


def _parse(text: str, name: str) -> Element:
    if "<!DOCTYPE" in text:  # where entities are declared, which can grow without bound
        raise InputError(f"{name} has a DOCTYPE, and those are not read.", _AS_WRITTEN)
    refuse_over(name, sum(map(text.count, "<=")), MAX_PARTS // 2, "tags and attributes in one file")
    parser = XMLParser(target=_ShallowTree())
    try:
        parser.feed(text.lstrip())
        root: Element = parser.close()
    except ParseError as error:
        raise InputError(f"{name}: the XML is broken: {error}.", _AS_WRITTEN) from None
    if root.tag != "PhoronixTestSuite":
        raise InputError(f"{name} is XML, but not the {TOOL}'s.", _AS_WRITTEN)
    return root


def _text(element: Element, child: str) -> str:
    return (element.findtext(child) or "").strip()


def _traits(result: Element) -> tuple[tuple[str, str], ...]:
    """What must be equal for the suite itself to compare two results."""
    return (
        ("unit", _text(result, "Scale")),
        ("arguments", _text(result, "Arguments")),
        ("version", _text(result, "AppVersion")),
        ("profile", re.sub(r"\.[0-9]{1,9}$", "", _text(result, "Identifier"))),
    )


def _trials(entry: Element, name: str, file: str) -> list[float]:
    written, raw = _text(entry, "Value"), _text(entry, "RawString")
    refuse_over(file, raw.count(":") + 1, MAX_ROWS, "measurements")
    value = _number(written, name, file)
    trials = [_number(each, name, file) for each in raw.split(":") if each.strip()]
    # A value that was converted or normalised afterwards no longer lies among its raw trials.
    slack = abs(value) / 100 + 10.0 ** -len(written.partition(".")[2]) / 2
    return trials if trials and min(trials) - slack <= value <= max(trials) + slack else [value]


def _number(text: str, name: str, file: str) -> float:
    with suppress(ValueError):
        if math.isfinite(number := float(text)):
            return number
    raise InputError(f"{file}: {quoted(text)}, of {quoted(name)}, is not a number.", _AS_WRITTEN)


def _why_failed(entry: Element) -> str:
    with suppress(ValueError, RecursionError):
        match json.loads(_text(entry, "JSON")[:_LONGEST_NOTE]):
            case {"error": str(error)} if error:
                return error
    return "the test gave no result"
