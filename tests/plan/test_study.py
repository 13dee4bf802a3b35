import pytest

from twinbench.errors import PlanError
from twinbench.plan.reader import read_plan
from twinbench.workloads.expansion import expand

PLAN = """
factors.pti = {off = {}, on = {}}
factors.size = {small = {}, large = {}}
workloads = [{name = "varnish", tls = [false, true]}]
[study]
by = "Someone"
[[study.figures]]
name = "A figure"
found = "5%"
"""
SMALL, LARGE = '["off/small", "on/small"]', '["off/large", "on/large"]'
PAIR = f"compare = {SMALL}\n"


@pytest.mark.parametrize(
    ("keys", "key", "words"),
    [
        ("", "", f"Add one of {SMALL}, {LARGE}"),
        ('compare = "on/small"', ".compare", "not a pair of arms"),
        ('compare = ["off/small", "on/smal"]', ".compare", "'on/small'"),
        ('compare = ["on/small", "off/small"]', ".compare", f"Choose from {SMALL}"),
        (f"{PAIR}against = {LARGE}", ".against", "at a factor's first level"),
        (f'{PAIR}against = {LARGE}\nacross = "tls"', ".across", "not both"),
        (f'{PAIR}workload = "varnsh"', ".workload", "'varnish'"),
        (f'{PAIR}metric = "througput"', ".metric", "'throughput'"),
        (f"{PAIR}params.tsl = true", ".params.tsl", "unknown parameter"),
        (f'{PAIR}params.object_size = "big"', ".params.object_size", "not a size"),
        (f"{PAIR}params.tls = []", ".params.tls", "a parameter's value"),
        (f'{PAIR}across = "tls"', ".across", "[[workloads]] table"),
        (f'{PAIR}across = "tls"\nmetric = "throughput"', ".metric", "primary metric"),
        (f'{PAIR}across = "tls"\nterms = "count"', ".terms", "'change' or 'time'"),
        (f'{PAIR}terms = "cpu"', ".terms", "Name the parameter"),
        (f'{PAIR}terms = "tme"', ".terms", "'time'"),
        (f'{PAIR}not_measured = "No."', ".compare", "remove not_measured"),
    ],
)
def test_a_wrong_figure_is_refused_with_its_key_and_the_next_step(tmp_path, keys, key, words):
    with pytest.raises(PlanError) as caught:
        expand(read_plan(PLAN + keys, "p"), tmp_path, "smoke")
    assert caught.value.key == f"study.figures[1]{key}"
    assert words in f"{caught.value.problem} {caught.value.hint}"


def test_a_copy_of_a_plan_may_leave_out_a_workload_that_a_figure_names(tmp_path):
    plan = read_plan(f'{PLAN}{PAIR}workload = "gzip"', "p")
    assert {point.workload for point in expand(plan, tmp_path, "smoke").points} == {"varnish"}
