import pytest


@pytest.mark.parametrize(
    ("vcpus", "workload", "shown"),
    [
        ((2, 2), "bind", True),
        ((1, 1), "bind", False),
        ((1, 2), "bind", False),
        ((2, 2), "gzip", False),
    ],
)
def test_only_a_server_on_several_vcpus_has_a_balance(start, vcpus, workload, shown):
    plan = "arms = {{a.vcpus = {}, b.vcpus = {}}}\n".format(*vcpus) + f'workloads = ["{workload}"]'
    assert ("core_imbalance" in start(plan, 1).text()) == shown
