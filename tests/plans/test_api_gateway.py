"""The api-gateway plan's arms, and its matrix at each scale."""

import itertools
from pathlib import Path

import pytest

import twinbench
from tests.support.observations import AFFECTED, UNAFFECTED, told
from tests.support.server_listings import GUESTS, boot
from twinbench.plan.reader import read_plan
from twinbench.verify.arms import verify_arm, verify_pair
from twinbench.workloads.definition import SCALES
from twinbench.workloads.expansion import expand

PLANS = Path(twinbench.__file__).parent / "plans"
PLAN = read_plan((PLANS / "api-gateway.toml").read_text(), "api-gateway")
APIS = ["mediation", "pass-through"]


def points(scale):
    return expand(PLAN, PLANS, scale).points


def scenario(point):
    return tuple(point.env[f"TB_{name}"] for name in ("API", "MESSAGE_SIZE", "USERS", "DELAY"))


def test_each_arm_changes_one_thing_and_is_compared_with_the_one_before():
    assert [(arm.cmdline, arm.env["JDK"]) for arm in PLAN.arms] == [
        ("pti=off spectre_v2=off", "21"),
        ("pti=on", "21"),
        ("pti=on", "25"),
    ]
    names = [arm.name for arm in PLAN.arms]
    assert [(pair.control, pair.arm) for pair in PLAN.comparisons] == list(
        itertools.pairwise(names)
    )


def boot_both(listing):
    unpatched, patched = (arm.cmdline for arm in PLAN.arms[:2])
    arm, seen = boot(listing, patched)
    isolated = seen.changed(cpu_flags=(*seen.cpu_flags, "pti"))
    return boot(listing, unpatched), (arm, isolated)


@pytest.mark.parametrize("listing", [AFFECTED, *GUESTS.values()], ids=["emulated", *GUESTS])
def test_both_switches_are_seen_to_act_whether_meltdown_affects_the_cpu_or_not(listing):
    unpatched, patched = boot_both(listing)
    assert {"pti=off", "spectre_v2=off"} <= set(verify_arm(*unpatched).checked)
    assert verify_arm(*patched).verified
    assert not verify_pair(*unpatched, *patched)


def test_a_cpu_without_spectre_v2_is_refused():
    unpatched, patched = boot_both(UNAFFECTED | {"spectre_v2": "Not affected"})
    assert "not affected by spectre_v2" in told(verify_pair(*unpatched, *patched))


def test_the_full_scale_has_the_sixty_scenarios_of_the_study():
    study = itertools.product(
        APIS, ["50", "1024", "10240"], ["100", "200", "300", "1000", "2000"], ["0", "0.5"]
    )
    assert sorted(map(scenario, points("full"))) == sorted(study)


@pytest.mark.parametrize("scale", SCALES)
def test_every_scale_has_both_apis_and_both_delays(scale):
    apis, _, _, delays = zip(*map(scenario, points(scale)), strict=True)
    assert set(apis) == set(APIS)
    assert set(delays) == {"0", "0.5"}


@pytest.mark.parametrize("scale", SCALES)
def test_the_jvms_start_once_and_warm_up_on_mediation_with_a_fast_back_end(scale):
    first, *others = points(scale)
    assert (first.env["TB_API"], first.env["TB_DELAY"]) == ("mediation", "0")
    assert first.sizing.first_warmup > 0
    assert first.definition.server.depends_on == first.definition.backend.depends_on == ("jit",)
    assert {point.env["TB_JIT"] for point in others} == {first.env["TB_JIT"]}


@pytest.mark.parametrize("scale", SCALES)
def test_a_trial_lasts_four_delays(scale):
    assert all(point.sizing.seconds >= 4 * float(point.env["TB_DELAY"]) for point in points(scale))
