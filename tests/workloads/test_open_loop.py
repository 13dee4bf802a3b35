import pytest

from twinbench.errors import PlanError
from twinbench.plan.reader import read_plan
from twinbench.workloads.expansion import expand


def points(tmp_path, keys, name="bind"):
    plan = read_plan(
        f'arms = {{a = {{}}, b = {{}}}}\n[[workloads]]\nname = "{name}"\n{keys}', "my.toml"
    )
    return expand(plan, tmp_path, "standard").points


@pytest.mark.parametrize(
    "written",
    ["p99 < 10ms", "P99<10 MS", " p99 <= 0.01s ", "p99 \u2264 10000\u00b5s", "p99<10000us"],
)
@pytest.mark.parametrize("name", ["bind", "bind-ramp", "varnish", "postgres", "redis", "nginx"])
def test_a_target_means_the_same_however_it_is_typed(tmp_path, name, written):
    [point] = points(tmp_path, f'slo = "{written}"', name)
    assert (point.slo.metric.name, point.slo.limit) == ("p99", pytest.approx(10))
    assert (point.definition.primary.name, point.has_rate) == ("highest_rate", False)


@pytest.mark.parametrize(
    ("keys", "name", "message"),
    [
        ('slo = "p99 < 10"', "bind", "needs a time above 0"),
        ('slo = "p99 < 0ms"', "bind", "needs a time above 0"),
        ('slo = "p99 > 10ms"', "bind", "is not a latency target"),
        ('slo = "p99 < 1,5ms"', "bind", "is not a latency target"),
        ('slo = ["p99 < 10ms"]', "bind", "is not a latency target"),
        ('slo = "p999 < 10ms"', "bind", "has no latency 'p999'"),
        ('slo = "throughput < 10ms"', "bind", "has no latency 'throughput'"),
        ('slo = "p99 < 10ms"\nrate = 100', "bind", "the search for it sets the rate"),
        ('slo = "p99 < 10ms"', "syscall", "needs one parameter that sets its rate"),
    ],
)
def test_a_target_that_is_unclear_is_refused_at_its_key(tmp_path, keys, name, message):
    with pytest.raises(PlanError, match=rf"workloads\[1\]\.slo: .*{message}"):
        points(tmp_path, keys, name)


def test_only_a_point_with_a_rate_is_judged_by_its_latency(tmp_path):
    found = points(tmp_path, 'rate = [0, 500, "50%"]')
    assert [point.definition.primary.name for point in found] == ["throughput", "p99", "p99"]


def test_two_targets_on_one_workload_are_two_points(tmp_path):
    found = points(tmp_path, 'slo = "p95 < 1ms"\n[[workloads]]\nname = "bind"\nslo = "p99.9 < 5ms"')
    assert [point.label for point in found] == ["bind slo=p95<1ms", "bind slo=p99.9<5ms"]
