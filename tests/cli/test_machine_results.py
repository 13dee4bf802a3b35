"""Runs on machines that are reached by SSH: their export and import, and what they give away."""

import csv
import io
import re

import pytest

from tests.support.machine_runs import (
    TWO_MACHINES,
    MachineRun,
    make_driver,
    make_machine,
    on_machines,
    on_two_machines,
    using_link,
)
from tests.support.plans import BIND
from tests.support.runs import make_host
from twinbench.analysis.redaction import redact
from twinbench.model.platform import NetworkCard
from twinbench.model.spec import Pending
from twinbench.model.status import Activity, Failure, Fault
from twinbench.report.formats import FORMATS
from twinbench.stats.delta import Limit

# Every private word begins with zq.
FIRST = "ssh://zquser@zqone.zqcorp.example:2201?keyfile=/home/zqme/zq%20keys/zqkey&folder=/zqdata"
SECOND = "ssh://root@203.0.113.9"
DRIVER = "ssh://zqload@[2001:db8::5]?known_hosts=/etc/zqhosts"
PLAN = """
title = "Is zqone faster than 203.0.113.9?"
# Ask zqbob before using these.
[arms.zqone]
machine = "zquser@zqone.zqcorp.example:2201?keyfile=/home/zqme/zq%20keys/zqkey&folder=/zqdata"
cmdline = "pti=on"
[arms.other]
machine = "root@203.0.113.9"
cmdline = "pti=on"
[[workloads]]
name = "job"
run = "ping -c1 zqgen"
trials = 2
"""
LEFT_OUT = '[arms.spare]\nmachine = "zqspare?keyfile=zqid"\noptional = true\n'
SAID = (
    "zquser@zqone.zqcorp.example: denied by ZQONE (198.51.100.77, fe80::1:2) for zquser with "
    "/home/zqme/zq keys/zqkey; zqgen on zqcard is 203.0.113.40; /zqdata is full; zqtwo booted with "
    "ip=zqip root=UUID=zquuid at 12:30:45 on Linux 5.15.167.4-generic"
)
PRIVATE = re.compile(r"(?i)zq|:2201|203\.0\.113|198\.51\.100|192\.0\.2|2001:db8|fe80")


def judged(result):
    labels = [label for label in result["labels"] if label["name"] != "imported"]
    return result["results"], labels, result["capacity"]["withheld"]


@pytest.mark.parametrize(
    ("plan", "bench", "limit"),
    [
        (TWO_MACHINES, on_two_machines(driver=make_driver()), Limit.LINK),
        (BIND, on_machines(driver=make_driver()), Limit.LINK),
        (BIND, on_machines(driver=make_driver(), by_boot=True), Limit.DRIVER),
        (BIND.replace("pti=on", "nosmt"), on_machines(driver=make_driver()), Limit.NONE),
    ],
)
def test_an_export_is_judged_the_same_and_keeps_its_label_and_its_link(
    twinbench, tmp_path, plan, bench, limit
):
    def alter(trial):
        return using_link(trial, 9500 + trial.number)._replace(limited=limit)

    with MachineRun(tmp_path / "a1.db", plan, bench, effects={"bind": -0.2}, alter=alter) as run:
        run.end()
    original, source = twinbench("report", run.path, "--json").json, run.path
    assert original["results"][0]["link_pct"] == pytest.approx(95, abs=0.1)
    for _ in range(2):
        twinbench("report", source, "-o", "trials.csv")
        again = twinbench("import", "trials.csv", "--json").json
        # The made-up trials count system calls in each trial, and an export has them once a round.
        for result in (original, again):
            result["results"] = [x for x in result["results"] if x["metric"] != "system_calls"]
        assert judged(again) == judged(original)
        source = again["run"]


def test_the_link_has_its_columns_and_a_file_without_them_imports(twinbench, imported, tmp_path):
    def alter(trial):
        return using_link(trial, 9500)._replace(limited=Limit.LINK)

    with MachineRun(tmp_path / "a1.db", BIND, on_machines(driver=make_driver()), 2, alter) as run:
        text = run.report("csv")
    header, first, *_ = rows = list(csv.reader(io.StringIO(text)))
    assert dict(zip(header[15:], first[15:], strict=True)) == {
        **{"limited_by": "link", "arm_load": "", "driver_load": "", "dom0_load": ""},
        **{"link_load": "0.95", "link_rate": "9500", "latencies": ""},
    }
    csv.writer(older := io.StringIO()).writerows(row[:19] for row in rows)
    row = imported(older.getvalue(), "--json").json["results"][0]
    assert (row["limited_by"], row["link_rate"]) == ("link", None)
    refused = imported(text.replace(",0.95,9500", ",0.95,fast"))
    assert refused.status == 2 and "link_rate cannot be" in refused.err


def test_a_link_rate_in_a_file_of_ones_own_stays_a_parameter(imported):
    rows = [f"{n},{arm},w,time,1,{rate}" for n in (1, 2) for arm in "ab" for rate in (100, 1000)]
    found = imported("\n".join(["round,arm,workload,metric,value,link_rate", *rows]), "--json").json
    assert [row["params"] for row in found["results"]] == [{"link_rate": 100}, {"link_rate": 1000}]


def private(make, name, uri):
    facts = {"cmdline": "ip=zqip root=UUID=zquuid quiet", "uuid": "zq-1", "boot_id": "zq-2"}
    machine = make(name, uri=uri, facts=facts, folder="/srv/zqfolder")
    card = NetworkCard(name="zqcard", address="203.0.113.40/24", speed=1000)
    return machine.changed(card=card)


def troubled(path, plan, bench, command, **options):
    def alter(trial):
        return trial._replace(problem=SAID) if trial.number == 1 and not trial.warmup else trial

    with MachineRun(path, plan, bench, alter=alter, command=command, **options) as run:
        for kind in ("warning", "action"):
            run.writer.add_event(kind, SAID)
        arm = run.spec.plan.arms[0].name
        fault = Fault(time=0, round=1, kind="hung", cause=SAID, console=SAID, arm=arm)
        run.writer.update(faults=(fault,), dropped={0: SAID}, activity=Activity(detail=SAID))
        run.end("failed", Failure(message=SAID, hint=f"Try `twinbench clean --connect {FIRST}`."))
    return run


@pytest.fixture
def exposed(tmp_path):
    driver = private(make_driver, "zqgen", DRIVER)
    machines = private(make_machine, "zqone", FIRST), private(make_machine, "zqtwo", SECOND)
    bench = on_machines(*machines, driver=driver, by_boot=True, why_emulated="zqtwo lacks KVM.")
    command = (
        *("twinbench", "run", "zqone.toml", "--connect", FIRST.replace("%20", " ")),
        *("--connect=ssh://zqpeer?keyfile=/zq/k", "--driver", DRIVER.removeprefix("ssh://")),
    )
    return troubled(tmp_path / "a1.db", PLAN, bench, command, plan_text=PLAN + LEFT_OUT)


@pytest.mark.parametrize("kind", FORMATS)
def test_a_redacted_report_names_no_machine_user_key_or_address(twinbench, exposed, kind):
    for runs in ([exposed.path], [exposed.path, exposed.path]):
        assert "zquser" in twinbench("report", *runs, "--format", kind).out
        hidden = twinbench("report", *runs, "--format", kind, "--redact")
        assert hidden.status == 0 and PRIVATE.findall(hidden.out + hidden.err) == []
        assert "at 12:30:45 on Linux 5.15.167.4-generic" in " ".join(hidden.out.split())


def test_redacted_machines_stay_apart_and_keep_their_figures(twinbench, exposed):
    usual, hidden = (
        twinbench("report", exposed.path, "--json", *x).json for x in ([], ["--redact"])
    )
    machines = [arm["machine"] for arm in hidden["arms"]]
    assert machines == [each["uri"] for each in hidden["host"]["machines"]]
    assert machines == ["ssh://redacted-1", "ssh://redacted-2"]
    assert [label["name"] for label in hidden["labels"]] == ["emulated", "machines"]
    assert [arm["cmdline"] for arm in hidden["arms"]] == ["pti=on", "pti=on"]
    for key in ("change_pct", "low_pct", "verdict"):
        assert hidden["results"][0][key] == usual["results"][0][key]
    assert hidden["arms"][0]["steal_pct"] == usual["arms"][0]["steal_pct"] == 0
    [result] = redact([exposed.result()])
    assert PRIVATE.findall(repr((result.status, result.events, result.spec.host))) == []


def test_guests_with_a_driver_elsewhere_give_neither_host_away(twinbench, tmp_path):
    bench = make_host(
        uri="qemu+ssh://zqme@zqhost/system?keyfile=/zq/k",
        hostname="zqhost",
        driver=private(make_driver, "zqgen", DRIVER),
        uplink=NetworkCard(name="zqbr0", address="192.0.2.1/24", bridge=True),
    )
    command = ("twinbench", "run", "p", f"--driver={DRIVER}", "--link", "bridge:zqbr0")
    with MachineRun(tmp_path / "a1.db", BIND, bench, 1, command=command) as run:
        run.writer.add_event("warning", "zqhost cannot reach zqgen by zqbr0.")
    for kind in FORMATS:
        assert not PRIVATE.findall(twinbench("report", run.path, "--format", kind, "--redact").out)


def test_a_machine_that_never_answered_is_not_named_either(twinbench, tmp_path):
    origin = Pending(uri=FIRST, folder="/zq/plans", driver=DRIVER, link="card:zqcard")
    with MachineRun(tmp_path / "a1.db", BIND, on_machines(), 0, origin=origin, host="zqone") as run:
        run.end("failed", Failure(message="zquser@zqone.zqcorp.example:2201 is silent on zqcard."))
    for kind in FORMATS:
        hidden = twinbench("report", run.path, "--format", kind, "--redact")
        assert hidden.out and not PRIVATE.findall(hidden.out)


@pytest.mark.parametrize("kind", FORMATS)
def test_a_shared_value_is_hidden_by_default_in_all_that_is_said_of_machines(tmp_path, kind):
    plan = TWO_MACHINES.replace("rack2", "zqsecret@rack2") + "".join(
        f'arms.{arm}.env.PASSWORD = "zqsecret"\n' for arm in ("old", "new")
    )
    facts = {"cmdline": "iscsi_password=zqsecret"}
    machines = make_machine(facts=facts), make_machine("rack2", uri="ssh://zqsecret@rack2")
    bench = on_machines(*machines, driver=make_driver(facts=facts), by_boot=True)
    with MachineRun(tmp_path / "a1.db", plan, bench, 1) as run:
        run.writer.update(activity=Activity(detail="zqsecret@rack2 for arm new"))
        assert "zq" not in run.report(kind) + run.result().status.activity.detail
        assert [label.name for label in run.result().labels] == ["machines"]
