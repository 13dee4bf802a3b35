import json

import pytest

from tests.support.runs import PAIR, MadeUpRun
from twinbench.report.formats import render
from twinbench.report.result import read_result
from twinbench.store.reader import Run


class ReportedRun(MadeUpRun):
    def result(self):
        with Run(self.path) as run:
            return read_result(run)

    def text(self):
        return render("text", [self.result()])

    def json(self):
        return json.loads(render("json", [self.result()]), parse_constant=pytest.fail)


@pytest.fixture
def start(tmp_path):
    """Starts a live run with `rounds` complete rounds."""
    runs = []

    def start(plan=PAIR, rounds=0, **options):
        runs.append(ReportedRun(tmp_path / f"run{len(runs)}.db", plan, **options))
        runs[-1].add_rounds(rounds)
        return runs[-1]

    yield start
    for run in runs:
        run.close()
