"""Which trials are limited, given how busy the arm, the driver and dom0 are."""

import csv
import io
import itertools
import json

import pytest

from twinbench.report.formats import render
from twinbench.stats.delta import Limit

ZERO = dict.fromkeys(
    ("user", "system", "idle", "waiting", "steal", "context_switches", "page_faults"), 0
)
RATE = {"metrics": [{"name": "throughput", "better": "higher"}], "seconds": 1}
SERVER = RATE | {"on": "driver"}
LATENCY = {"on": "driver", "seconds": 1}
RAMP = LATENCY | {"params": {"rate": {"kind": "rate", "default": 0}}, "rate": ["50%", "110%"]}


@pytest.fixture
def loaded(local_run):
    """Each trial takes a second, for these shares of which each CPU is busy."""

    def loaded(workload, arm=(1,), driver=0.3, dom0=(), says="", rounds=1, **plan):
        run, reading = local_run(workload, rounds=rounds, **plan), itertools.count()
        run.lab.dom0 = [0] * len(dom0)

        def counters(_request=None):
            number = next(reading)
            return ZERO | {"occupied": [number * share for share in arm]}

        def finish(_request):
            run.lab.dom0 = [sum(each) for each in zip(run.lab.dom0, dom0, strict=True)]
            before, after = (ZERO, ZERO) if "on" in workload else (counters(), counters())
            stdout = f"throughput=5003\ntime=7.003\n{says}"
            ending = {"status": 0, "timed_out": False, "elapsed": 1, "dropped": 0, "stderr": ""}
            return ending | {"stdout": stdout, "before": before, "after": after}

        def watched(_request):
            return {"share": driver(run) if callable(driver) else driver}

        run.lab.answers |= {"read_counters": counters, "run": finish, "stop_watching": watched}
        run.go()
        return run

    return loaded


@pytest.mark.parametrize(
    ("workload", "loads", "limit"),
    [
        (SERVER, {"arm": [0.9]}, Limit.NONE),
        (SERVER, {"arm": [1, 0, 0, 0]}, Limit.NONE),
        (SERVER, {"arm": [], "driver": None}, Limit.NONE),
        (SERVER, {"arm": [0.7]}, Limit.OTHER),
        (SERVER, {"arm": [0.3] * 4}, Limit.OTHER),
        (SERVER, {"arm": [0.8, 0.5, 0.5, 0.5], "driver": 0.97}, Limit.DRIVER),
        (SERVER, {"arm": [0.3], "driver": 1, "says": "limited=0"}, Limit.NONE),
        (SERVER, {"says": "limited=1"}, Limit.OTHER),
        (SERVER, {"driver": 1, "says": "limited=1"}, Limit.DRIVER),
        (SERVER, {"dom0": [0.1, 0.95], "says": "limited=0"}, Limit.DOM0),
        (SERVER, {"dom0": [0.5, 0.5]}, Limit.NONE),
        (LATENCY, {"arm": [0.1]}, Limit.NONE),
        (LATENCY, {"arm": [0.1], "driver": 1}, Limit.DRIVER),
        (RATE | {"backend": {"start": "sleep 60"}}, {"arm": [1]}, Limit.NONE),
        (RATE | {"backend": {"start": "sleep 60"}}, {"driver": 1}, Limit.DRIVER),
        (RATE | {"disk": "1G", "area": "storage"}, {"dom0": [0.9]}, Limit.DOM0),
        (RATE | {"area": "compute"}, {"arm": [0.1], "dom0": [0.9]}, Limit.NONE),
    ],
)
def test_what_set_the_pace(loaded, workload, loads, limit):
    trials = loaded(workload, **loads).trials()
    assert [(trial.problem, trial.limited) for trial in trials] == [(None, limit)] * 4


@pytest.mark.parametrize(
    ("loads", "cause", "fix"),
    [({"driver": 0.97}, "driver", "fewer `vcpus`"), ({"dom0": [0.9]}, "dom0", "more vCPUs")],
)
def test_the_reader_is_told_which_it_was_and_the_fix(loaded, loads, cause, fix):
    run = loaded(SERVER, rounds=4, **loads)
    [warning] = run.warned(f"{cause} was saturated")
    [row] = json.loads(render("json", [run.result]))["results"]
    assert fix in warning and (row["verdict"], row["limited_by"]) == ("undecided", cause)
    cells = next(csv.DictReader(io.StringIO(render("csv", [run.result]))))
    assert (cells["limited"], cells["limited_by"], cells["arm_load"]) == ("true", cause, "1.0")
    assert float(cells[f"{cause}_load"]) >= 0.9


def test_every_arm_is_offered_the_load_of_the_largest(loaded):
    run = loaded(SERVER, arms={"a": {"vcpus": 1}, "b": {"vcpus": 2}})
    assert {request.env["TB_ARM_VCPUS"] for request in run.lab.asked("run")} == {"2"}


def full_in_the_pilot(run):
    return 1 if run.lab.asked("run")[-1].env["TB_RATE"] == "0" else 0.3


@pytest.mark.parametrize(
    ("loads", "full_rate", "verdict"),
    [
        ({}, "the control's saturation", "same"),
        ({"driver": full_in_the_pilot}, "the driver's limit", "undecided"),
        ({"arm": [0.4]}, "the driver's or the link's limit", "undecided"),
    ],
)
def test_a_ramp_says_what_its_rates_are_shares_of(loaded, loads, full_rate, verdict):
    run = loaded(RAMP, rounds=4, **loads)
    limited, rows = verdict != "same", json.loads(render("json", [run.result]))["results"]
    assert [(row["verdict"], row["pilot_limited"]) for row in rows] == [(verdict, limited)] * 2
    assert f"100% is {full_rate}" in " ".join(render("text", [run.result]).split())
    assert len(run.warned(f"shares of {full_rate}")) == limited
    assert ("saturation" in render("html", [run.result])) != limited
