"""The log-pipeline plan's matrix at each scale."""

from pathlib import Path

import pytest

import twinbench
from twinbench.plan.reader import read_plan
from twinbench.workloads.definition import SCALES
from twinbench.workloads.expansion import expand

PLANS = Path(twinbench.__file__).parent / "plans"
PLAN = read_plan((PLANS / "log-pipeline.toml").read_text(), "log-pipeline")


@pytest.mark.parametrize("scale", SCALES)
def test_every_scale_has_every_workload_of_the_study(scale):
    labels = [point.label for point in expand(PLAN, PLANS, scale).points]
    assert [label.removesuffix(" corpus=small") for label in labels] == [
        "log-forward route=plain",
        "log-forward route=tls",
        "log-forward route=replicated",
        "log-index",
        "log-search search=dense",
        "log-search search=sparse",
        "log-search search=statistics",
        "log-csv-lookup",
        "log-kv-lookup",
        "log-summary",
        "log-mixed searchers=4",
        "log-mixed searchers=32",
    ]


@pytest.mark.parametrize(
    ("scale", "corpus"), [("smoke", "small"), ("standard", "large"), ("full", "large")]
)
def test_only_the_smoke_scale_uses_the_small_corpus(scale, corpus):
    points = expand(PLAN, PLANS, scale).points
    assert {point.env.get("TB_CORPUS", corpus) for point in points} == {corpus}
