"""Telling each file's format by what it holds, and handing it to its reader."""

import re
from collections.abc import Iterator, Sequence

from twinbench.errors import InputError
from twinbench.importing.benchmarks import Results
from twinbench.importing.boots import as_source
from twinbench.importing.inputs import Input, open_inputs
from twinbench.importing.measurements import Source
from twinbench.importing.sheet import FORMATS, has_header
from twinbench.importing.tools import go, go_names, google_benchmark, hyperfine, phoronix, pyperf
from twinbench.importing.tools.json_document import load_json
from twinbench.importing.trial_csv import Layout, read_trial_csvs

_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*[\[{])')
_XML = re.compile(r"\s*<(\?xml|!--|!DOCTYPE|PhoronixTestSuite)")


def read_files(files: Sequence[str], layout: Layout) -> Source:
    with open_inputs(files) as inputs:
        tables = [each for each in inputs if _is_table(each)]
        if len(tables) == len(inputs):
            return read_trial_csvs(inputs, layout)
        if tables:
            read_trial_csvs(tables[:1], layout)  # it may be no CSV either, and say so
            raise _mixed(tables[0].name, "a trial CSV")
        if layout.params or layout.ignored:
            raise InputError("--param and --ignore name columns of a CSV.", "Leave them out.")
        results = list(_read_results(inputs, layout.by_file))
    if results[0].tool == go.TOOL:
        go_names.reconcile(results)
    return as_source(results, layout.by_file)


def _is_table(file: Input) -> bool:
    """Whatever is of no other format gets the CSV's advice."""
    head = file.head()
    if _JSON.match(head) or _XML.match(head):
        return False
    return not go.SIGN.search(head) or has_header(file)


def _read_results(inputs: Sequence[Input], by_file: bool) -> Iterator[Results]:
    count, tools = 0, set()
    for file in inputs:
        results = Results(file.name, file.path, count)
        _read_into(results, file, by_file)
        count = results.count
        tools.add(results.tool)
        if len(tools) > 1:
            raise _mixed(file.name, f"from {results.tool}")
        yield results


def _read_into(results: Results, file: Input, by_file: bool) -> None:
    head = file.head()
    if _XML.match(head):
        return phoronix.read(file.text(), results)
    if not _JSON.match(head):
        return go.read(file, results)
    match document := load_json(file.text(), file.name):
        case {"results": [{"command": _}, *_]}:
            return hyperfine.read(document, results, by_file)
        case {"benchmarks": _, "context": _} | {"benchmarks": [{"real_time": _}, *_]}:
            return google_benchmark.read(document, results)
        case {"benchmarks": [{"runs": _}, *_]}:
            return pyperf.read(document, results)
    raise InputError(
        f"{file.name} is JSON, but not hyperfine's, Google Benchmark's or pyperf's.",
        f"{FORMATS} For a run of twinbench, import what `twinbench report --format csv` writes.",
    )


def _mixed(name: str, kind: str) -> InputError:
    hint = "Import the files of each format by themselves."
    return InputError(f"{name} is {kind}, and other files are not.", hint)
