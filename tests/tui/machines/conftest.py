import pytest

from tests.support import runs
from tests.support.hosts import GIB
from twinbench.plan.reader import read_plan


@pytest.fixture(autouse=True)
def whole_machines(monkeypatch):
    """Made-up runs whose arms have, and see, all of a machine unless they ask for less."""
    make_spec, make_boot = runs.make_spec, runs.make_boot

    def specify(run, folder, text, *more):
        spec, files = make_spec(run, folder, text, *more)
        arms = tuple(
            arm.changed(virt="machine", vcpus=arm.vcpus or 8)
            for arm in read_plan(text, "made-up.toml").arms
        )
        return spec.changed(plan=spec.plan.changed(arms=arms)), files

    def boot(arm):
        return make_boot(arm.changed(virt="metal", vcpus=8, memory=16 * GIB))

    monkeypatch.setattr(runs, "make_spec", specify)
    monkeypatch.setattr(runs, "make_boot", boot)
