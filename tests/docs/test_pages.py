import re
import tomllib
from pathlib import Path

import pytest

from twinbench import paths
from twinbench.plan.levels import ListedArmTable
from twinbench.plan.reader import read_plan
from twinbench.plan.study import FigureTable
from twinbench.workloads import definition
from twinbench.workloads.catalog import list_workloads
from twinbench.workloads.description import as_markdown
from twinbench.workloads.expansion import expand

DOCS = Path(__file__).parents[2] / "docs"
PAGES = sorted(str(file.relative_to(DOCS)) for file in DOCS.rglob("*.md"))
STUDIES = ("varnish", "bind", "api-gateway", "log-pipeline", "scorecard", "capacity")
STUDIES += ("log-virtualization", "log-kernels", "log-pcid", "scorecard-switch")


def page(name):
    return (DOCS / name).read_text(encoding="utf-8")


def test_the_page_of_workloads_is_not_stale():
    fresh = page("workloads.md") == f"{as_markdown(list_workloads(shipped_only=True))}\n"
    assert fresh, "Run: twinbench workloads --markdown > docs/workloads.md"


@pytest.mark.parametrize("name", STUDIES)
def test_the_page_of_studies_gives_each_plans_true_size(name, tmp_path, monkeypatch):
    monkeypatch.setenv("TWINBENCH_HOME", str(tmp_path))
    plan = read_plan((paths.SHIPPED_PLANS / f"{name}.toml").read_bytes(), name)
    points = [len(expand(plan, tmp_path, scale).points) for scale in definition.SCALES]
    cells = " | ".join(map(str, (len(plan.arms), *points)))
    assert f"| [{name}](#{name}) | {cells} |" in page("studies.md")


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("plans.md", ListedArmTable),
        ("plans.md", FigureTable),
        ("plans.md", definition.Sizing),
        ("own-workloads.md", definition.Definition),
        ("own-workloads.md", definition.Service),
        ("own-workloads.md", definition.TrialTable),
        ("own-workloads.md", definition.Metric),
    ],
)
def test_every_key_of_the_formats_is_documented(name, table):
    assert [key for key in table.model_fields if not re.search(f"`{key}[`.]", page(name))] == []


@pytest.mark.parametrize("name", ["plans.md", "own-workloads.md"])
def test_examples_are_toml_and_whole_plans_among_them_expand(name, tmp_path):
    examples = re.findall(r"(?s)```toml\n(.*?)```", page(name))
    plans = [text for text in examples if tomllib.loads(text).keys() & {"arms", "factors"}]
    assert examples
    for text in plans:
        assert expand(read_plan(text, name), tmp_path, "smoke").points


@pytest.mark.parametrize("name", ["../README.md", *PAGES])
def test_links_between_pages_lead_somewhere(name):
    for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page(name)):
        linked = (DOCS / name).parent / target if target else DOCS / name
        assert linked.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", page(linked).lower())
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def test_the_manual_lists_every_page_and_the_readme_every_guide():
    assert [name for name in PAGES if f"]({name})" not in page("README.md")] == ["README.md"]
    guides = [name for name in PAGES if name.startswith("guides/")]
    assert [name for name in guides if f"](docs/{name})" not in page("../README.md")] == []


def test_the_architecture_names_only_files_that_exist():
    root = Path(__file__).parents[2]
    files = [
        str(file) for top in ("appliance", "tui", "tests") for file in (root / top).rglob("*.py")
    ]
    named = re.findall(r"`([a-z_/]+\.py)`", (root / "docs/architecture.md").read_text())
    assert len(named) > 20
    assert [name for name in named if not any(file.endswith(f"/{name}") for file in files)] == []
