import os

import pytest

from tests.support.runs import make_host
from twinbench.host.affinity import off_the_guests_cpus
from twinbench.model.host import HostFacts
from twinbench.model.placement import Placement

ALLOWED = os.sched_getaffinity(0)
FIRST, ABSENT = min(ALLOWED), max(ALLOWED) + 1


@pytest.mark.parametrize(
    ("facts", "controller", "expected"),
    [
        (None, (FIRST, ABSENT), {FIRST}),
        (None, (ABSENT,), ALLOWED),
        (HostFacts(hostname="elsewhere"), (FIRST,), ALLOWED),
    ],
)
def test_the_viewer_keeps_to_a_local_controllers_allowed_cpus(facts, controller, expected):
    bench = make_host(facts=facts, placement=Placement(arms=(), driver=(), controller=controller))
    with off_the_guests_cpus(bench):
        assert os.sched_getaffinity(0) == expected
    assert os.sched_getaffinity(0) == ALLOWED
