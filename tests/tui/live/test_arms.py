import pytest

from tests.support.listings import HOSTS, intel_v2
from tests.support.runs import EIGHT_ARMS, PAIR, make_host
from tests.tui.ssh import make_machine, on_machines
from tests.tui.viewer import LARGE, SMALL

ONE_POINT = 'workloads = [{name = "syscall"}]'


@pytest.mark.parametrize("size", [SMALL, LARGE])
async def test_arms_stand_side_by_side_with_what_their_guests_reported(make_run, view, size):
    run = make_run()
    async with view(run, size) as viewer:
        assert viewer.text.count("not booted yet") == 2
        run.begin_round()
        await viewer.sees("+pti")
        assert viewer.line_with("off (control)").count("✓ verified") == 2
        assert viewer.line_with("type").count("kvm") == 2
        assert viewer.line_with("kernel").count("6.12.48+deb13-amd64") == 2
        assert viewer.line_with("size").count("1 vCPU, 472 MiB") == 2
        assert "≠" in viewer.line_with("cmdline", "pti=off", "pti=on")
        assert "≠" in viewer.line_with("meltdown", "Vulnerable", "Mitigation: PTI")
        assert "≠" not in viewer.line_with("kernel")
        assert viewer.style_of("Mitigation: PTI").bold


async def test_a_long_command_line_that_only_lacks_a_word_says_so(make_run, view):
    run = make_run(f'arms = {{plain = {{}}, on.cmdline = "pti=on"}}\n{ONE_POINT}')
    common = "console=hvc0 quiet panic=2 no_timer_check"
    run.begin_round({"plain": {"cmdline": common}, "on": {"cmdline": f"{common} pti=on"}})
    async with view(run) as viewer:
        assert viewer.line_with("≠ cmdline", "… without pti=on", "… pti=on")


async def test_a_setting_that_was_only_delivered_is_listed_as_unchecked(make_run, view):
    run = make_run(PAIR.replace("pti=on", "pti=on tomorrow=1"))
    run.begin_round()
    async with view(run) as viewer:
        assert "tomorrow=1" in viewer.line_with("unchecked")


async def test_an_arm_whose_setting_had_no_effect_is_not_verified(make_run, view):
    run = make_run()
    run.begin_round({"on": {"cpu_flags": (), "vulnerabilities": {"meltdown": "Vulnerable"}}})
    async with view(run) as viewer:
        assert "on  ✗ not verified" in viewer.text
        assert "pti=on" in viewer.line_with("refused")


async def test_a_long_sysfs_line_is_cut_to_the_part_that_differs(make_run, view):
    def reports(bhi):
        line = f"Mitigation: Retpolines; IBPB: conditional; STIBP: disabled; BHI: {bhi}"
        return {"vulnerabilities": {"spectre_v2": line}}

    run = make_run(f"arms.a = {{}}\narms.b = {{}}\n{ONE_POINT}")
    run.begin_round({"a": reports("Vulnerable"), "b": reports("SW loop")})
    async with view(run) as viewer:
        assert "BHI: SW loop" in viewer.line_with("spectre_v2", "BHI: Vulnerable")


async def test_eight_arms_fit_a_large_screen(make_run, view):
    run = make_run(EIGHT_ARMS + ONE_POINT)
    run.begin_round()
    async with view(run, LARGE) as viewer:
        assert viewer.line_with(*(arm.name for arm in run.spec.plan.arms)).count("✓") == 8


async def test_on_a_small_screen_the_arms_follow_the_cursor(make_run, view):
    run = make_run(EIGHT_ARMS + ONE_POINT)
    run.begin_round()
    async with view(run) as viewer:
        await viewer.sees("2 of 8 shown", "8 verified", "on/small/one  ✓")
        await viewer.press("down", "down", "down")
        await viewer.sees("off/large/two  ✓", "on/large/two  ✓", "2 vCPUs, 2 GiB")


async def test_the_arms_page_shows_the_whole_command_line(make_run, view):
    run = make_run()
    run.begin_round()
    async with view(run) as viewer:
        assert "console=ttyS0" not in viewer.text
        await viewer.press("a")
        await viewer.sees("console=ttyS0", "checked")


@pytest.mark.parametrize("size", [SMALL, LARGE])
async def test_all_labels_stay_in_sight_under_a_dialog(make_run, view, size):
    run = make_run(
        bench=make_host(accelerator="qemu", why_emulated="There is no KVM.", nested=True)
    )
    unaffected = {"vulnerabilities": {"meltdown": "Not affected"}, "cpu_bugs": ()}
    run.begin_round({"off": unaffected, "on": unaffected})
    async with view(run, size) as viewer:
        await viewer.sees("EMULATED", "NESTED", "FORCED")
        await viewer.press("w")
        await viewer.sees("Close", "forces page-table isolation", "EMULATED", "NESTED", "FORCED")


async def test_guests_that_are_unlike_their_host_are_labelled_with_the_fix(make_run, view):
    run = make_run(bench=make_host(versions={"qemu": "7.2.18"}))
    seen = {"vulnerabilities": intel_v2()}
    run.begin_round({"off": seen, "on": seen}, HOSTS["sapphire rapids"])
    async with view(run, SMALL) as viewer:
        await viewer.sees("UNLIKE", "Guests mitigate differently from their host.")
        await viewer.press("w")
        await viewer.sees("Close", "bhi-ctrl", "8.1")


async def test_a_machines_type_is_known_before_its_arm_is_verified(make_run, view):
    run = make_run(bench=on_machines(make_machine("rack1", hypervisor="VMware")))
    async with view(run) as viewer:
        assert viewer.line_with("type").split() == ["type", "VMware", "VMware"]
