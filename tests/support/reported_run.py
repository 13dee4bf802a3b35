"""Made-up runs whose results and reports a test can ask for."""

import json
from dataclasses import replace

import pytest

from tests.support.runs import PAIR, MadeUpRun
from twinbench.report.formats import render
from twinbench.store.reader import Run
from twinbench.store.results import read_result


class ReportedRun(MadeUpRun):
    def result(self, **asked):
        with Run(self.path) as run:
            return replace(read_result(run), **asked)

    def add_observed_rounds(self, count, observed):
        for _ in range(count):
            self.begin_round(observed)
            for point in self.spec.points:
                self.measure(point.index)
            self.complete_round()

    def report(self, kind, **asked):
        return render(kind, [self.result(**asked)])

    def prose(self, **asked):
        """The text, with no regard to where its lines break."""
        return " ".join(self.report("text", **asked).split())

    def text(self):
        return render("text", [self.result()])

    def json(self, **asked):
        return json.loads(self.report("json", **asked), parse_constant=pytest.fail)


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
