import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from tests.support.plans import BIND, CROSSED, RAMP, costs_only_on_two_cpus, pair_with
from tests.support.runs import PAIR, make_host
from twinbench.analysis.gate import Gate
from twinbench.analysis.redaction import redact
from twinbench.model.host import HostFacts
from twinbench.model.status import Failure
from twinbench.report.as_text import render_summary
from twinbench.report.formats import FORMATS, render

HOSTILE = "<script>x</script> <img src=x> [a](http://a.example) *b* _c_ `d` a|b &amp; ]]> {{7*7}}"
STUDY = 'study = {by = "Someone, 2018", found = "About 5%."}\n'


class Page(HTMLParser):
    """What a browser would make of it."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.words = [], []
        self.feed(html)
        self.text = " ".join("".join(self.words).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.words.append(data)

    def find(self, name, style=None):
        found = [each for tag, each in self.tags if tag == name]
        return [each for each in found if style is None or each.get("class") == style]


def shown(kind, results):
    report = render(kind, results)
    if kind == "md":
        markdown = MarkdownIt("gfm-like", {"html": True})
        markdown.linkify.set({"fuzzy_link": False})  # as on GitHub, where env.NAME is no address
        report = markdown.render(report)
    return Page(report)


def place(attribute):
    return float(attribute.removesuffix("%"))


@pytest.mark.parametrize("kind", ["text", "md", "html"])
def test_a_report_for_people_has_every_part(start, kind):
    run = start(STUDY + RAMP, 5, effects={"bind-ramp": 0.2}, noise=0)
    run.writer.add_event("warning", "The host is hot.")
    run.end()
    text = shown(kind, [run.result(host=HostFacts(microcode="0x2b"))]).text
    for words in (
        *("worse on all 3 points", "3 worse", "+20.0%", "large", "bind-ramp, by rate"),
        *("Meltdown (CVE-2017-5754)", "0x2b", "The host is hot.", "About 5%."),
        "twinbench run made-up.toml --scale smoke",
    ):
        assert words in text
    assert "scorecard by area" in text.lower()


def test_the_summary_at_a_runs_end_leads_to_the_full_report(start):
    summary = render_summary(start(rounds=5, effects={"syscall": 0.1}, noise=0).result())
    assert "The cost is on syscall" in " ".join(summary.split()) and "SCORECARD" not in summary
    assert summary.endswith("twinbench report run0 -o report.html")


def test_the_html_runs_nothing_and_fetches_nothing(start):
    html = start(RAMP, 5).report("html")
    page = Page(html)
    assert not {"script", "link", "img", "iframe"} & {tag for tag, _ in page.tags}
    assert not re.search(r"url\(|@import|https?:", html)
    ids = [each["id"] for _, each in page.tags if "id" in each]
    assert {link["href"] for link in page.find("a")} <= {f"#{name}" for name in ids}
    assert "prefers-color-scheme: dark" in html and "@media print" in html


def test_worse_lies_to_the_right_whichever_way_the_metric_counts(start):
    plan = pair_with('name = "bind"', 'name = "syscall"', 'name = "fork"')
    run = start(plan, 6, effects={"bind": -0.2, "syscall": 0.2, "fork": -0.1})
    section = re.search(r'(?s)id="comparisons-0".*?</section>', run.report("html"))[0]
    page = Page(section)
    zero = place(page.find("line", "zero")[0]["x1"])
    bind, syscall, fork = (place(each["x"]) for each in page.find("svg") if "x" in each)
    assert fork < zero < min(bind, syscall) and bind == pytest.approx(syscall, abs=5)
    assert re.search(r"(?m)^bind +\| +-*\*.*\n.*\nfork +-*\*-* +\|", run.text())


def test_a_curve_follows_its_parameter_in_rising_order(start):
    run = start(RAMP, 2, effects=lambda point, _: float(point.params["rate"][:-1]), noise=0)
    points = next(each for each in Page(run.report("html")).find("polyline"))["points"]
    xs, ys = zip(*(map(float, pair.split(",")) for pair in points.split()), strict=True)
    assert (xs[1] - xs[0]) / (xs[2] - xs[0]) == pytest.approx(25 / 85, abs=0.01)
    assert ys[0] > ys[1] > ys[2]


def test_a_sweep_of_choices_makes_no_curve(start):
    run = start(pair_with('name = "varnish", tls = [false, true]'), 1)
    assert "Sweeps and ramps" not in run.report("html")


@pytest.mark.parametrize("kind", ["text", "md", "html"])
def test_runs_side_by_side_keep_their_own_figures(start, kind):
    benches = make_host(hostname="old"), make_host(hostname="new", why_emulated="No KVM.")
    runs = [
        start(rounds=5, effects={"syscall": effect}, noise=0, bench=bench)
        for effect, bench in zip((0.5, 0.1), benches, strict=True)
    ]
    text = shown(kind, [run.result() for run in runs]).text
    together = text[: text.index("Run run0:")]
    for words in (
        "never pooled",
        "The cost differs between the hosts on syscall",
        "new (run1, EMULATED)",
    ):
        assert words in together
    assert re.search(r"syscall.*\+50\.0%.*\+10\.0%", together[together.index("on against off") :])


@pytest.mark.parametrize("kind", FORMATS)
def test_runs_with_nothing_or_with_wild_figures_still_make_a_report(start, kind):
    failed = start(RAMP)
    failed.end("failed", Failure(message="It panicked."))
    wild = start(RAMP, 5, noise=40)
    crossed = start(CROSSED, 1, effects=costs_only_on_two_cpus)
    report = render(kind, [run.result() for run in (failed, wild, crossed)])
    assert "run1" in report and not re.search(r"\b(nan|inf|Infinity|NaN|None\b(?! has))", report)


@pytest.fixture
def hostile(start):
    plan = f"""
    title = '{HOSTILE}'
    arms = {{off = {{}}, on.env.NAME = '{HOSTILE}'}}
    workloads = ["bind"]
    # ``` </pre>
    """
    run = start(plan, 4, bench=make_host(hostname=HOSTILE, cpu_model=HOSTILE))
    run.begin_round(observed={"on": {"vulnerabilities": {HOSTILE: f"Vulnerable {HOSTILE}"}}})
    run.measure(0, problems={"on": f"\x1b]0;\x00\ufffe\n# {HOSTILE}"})
    run.writer.add_event("warning", "1. ---")
    return run.result()


@pytest.mark.parametrize("kind", ["md", "html"])
@pytest.mark.parametrize("runs", [1, 2])
def test_names_and_tool_output_stay_text_on_a_page(hostile, kind, runs):
    page = shown(kind, [hostile] * runs)
    assert not {"script", "img", "em", "ol", "hr"} & {tag for tag, _ in page.tags}
    assert [link for link in page.find("a") if not link["href"].startswith("#")] == []
    assert page.text.count(HOSTILE) >= 8 and "# ``` </pre>" in page.text
    assert not {"\x1b", "\x00"} & set(page.text)


def test_names_and_tool_output_stay_text_in_xml(hostile):
    suite = ElementTree.fromstring(render("junit", [hostile]).encode())[0]
    assert suite.get("hostname") == HOSTILE and HOSTILE in suite.findtext("system-err")


def outcomes(xml):
    cases = ElementTree.fromstring(xml).iter("testcase")
    return {case.get("name"): case[0].tag.replace("system-out", "passed") for case in cases}


def test_junit_fails_what_is_worse_or_with_a_limit_what_trips_the_gate(start):
    run = start(rounds=5, effects={"syscall": 0.2, "context-switch": 0.04}, noise=0)
    assert list(outcomes(run.report("junit")).values()) == ["failure", "failure", "passed"]
    counts = {"name": "twinbench", "tests": "3", "failures": "2", "errors": "0", "skipped": "0"}
    assert ElementTree.fromstring(run.report("junit")).attrib == counts
    for limit, second in [(0.05, "passed"), (0.04, "skipped")]:
        assert list(outcomes(run.report("junit", gate=Gate(limit))).values())[:2] == [
            "failure",
            second,
        ]


def test_junit_fails_what_the_strict_gate_does_not_pass(start):
    run = start(rounds=5, effects={"context-switch": 0.04}, noise=0)
    found = outcomes(run.report("junit", gate=Gate(0.04, strict=True)))
    assert list(found.values()) == ["passed", "failure", "passed"]


def test_junit_passes_neither_the_undecided_nor_a_failed_run(start):
    assert outcomes(start(BIND, 2).report("junit")) == {"bind": "skipped"}
    failed = start(BIND)
    failed.end("failed", Failure(message="It panicked."))
    assert outcomes(failed.report("junit")) == {"run1": "error", "bind": "error"}


@pytest.mark.parametrize("kind", ["text", "md", "html", "json", "junit"])
def test_a_redacted_report_has_the_same_figures_and_nothing_of_the_machine(start, tmp_path, kind):
    plan = PAIR + 'arms.on.kernel = "/home/private one/linux.deb"'
    bench = make_host(hostname="private", uri="qemu+ssh://me@private/system?keyfile=/private/k")
    command = ("twinbench", "run", "/srv/private two/plan.toml", f"--connect={bench.uri}")
    run = start(plan, 5, effects={"syscall": 0.1}, noise=0, bench=bench, command=command)
    run.writer.add_event("warning", "See ~/private/a.log, '/tmp/private/b.log' and /dev/kvm.")
    result = run.result(host=HostFacts(hostname="private", cmdline="ip=private", cpus=4))
    assert "private" in render(kind, [result])
    report = " ".join(render(kind, redact([result])).split())
    assert "private" not in report and str(tmp_path) not in report
    for words in ("See a.log, ", "/dev/kvm", "twinbench run plan.toml", "10.0"):
        assert words in report
