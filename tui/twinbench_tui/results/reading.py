"""Results from their files. For a worker's thread."""

from collections.abc import Iterable
from pathlib import Path

from twinbench.analysis.result import Result
from twinbench.store.reader import Run
from twinbench.store.results import read_result


def read_results(run_files: Iterable[Path]) -> list[Result]:
    results = []
    for run_file in run_files:
        with Run(run_file) as run:
            results.append(read_result(run))
    return results
