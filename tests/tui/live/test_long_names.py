import pytest

from tests.tui.viewer import MIDDLE, SMALL

ARMS = [f"production-eu-west-{word}-candidate" for word in ("one", "two", "six")]
PLAN = 'workloads = ["syscall"]\n' + "".join(f"arms.{name} = {{}}\n" for name in ARMS)


@pytest.mark.parametrize("size", [SMALL, MIDDLE])
async def test_arms_with_a_long_start_and_end_in_common_stay_distinct(make_run, view, size):
    run = make_run(PLAN)
    kernels = ("6.12.48", "6.12.57", "6.12.63")
    seen = {
        arm: {"kernel": f"vendor-hardened-longterm-build-{kernel}+deb13-cloud-amd64"}
        for arm, kernel in zip(ARMS, kernels, strict=True)
    }
    run.begin_round(seen)
    run.measure(0, trials=2)
    running = run.writer.status().activity.arm.split("-")[3]
    async with view(run, size) as viewer:
        assert viewer.line_with("one", "two", "six", "✓")
        assert viewer.line_with("kernel", *kernels)
        assert "one" in viewer.line_with("workload", "change")
        assert viewer.line_with("two", "provisional") != viewer.line_with("six", "provisional")
        assert viewer.line_with("Round 1", running, "trial 2 of 16")
        assert viewer.line_with("▶", running, "CPU" if size == SMALL else "0.0%")
        if size == MIDDLE:
            await viewer.until(
                lambda: any("○" in x and "one" in x and "two" in x for x in viewer.lines)
            )


async def test_rows_of_one_arm_against_two_controls_stay_distinct_when_sorted(make_run, view):
    compare = f'compare = [["{ARMS[0]}", "{ARMS[2]}"], ["{ARMS[1]}", "{ARMS[2]}"]]\n'
    async with view(make_run(compare + PLAN)) as viewer:
        await viewer.press("o")
        await viewer.sees("worst first")
        assert viewer.line_with("one", "waiting") != viewer.line_with("two", "waiting")
