from tests.support.plans import BIND, pair_with
from tests.support.runs import make_host


def lossy(make_run, plan=BIND, **options):
    run = make_run(plan, effects=lambda _, arm: -0.2 * (arm.name == "on"), noise=0, **options)
    run.add_rounds(4)
    run.end()
    return run


async def test_the_finding_capacity_and_the_export_are_reached_from_a_run(make_run, view, tmp_path):
    async with view(lossy(make_run)) as viewer:
        await viewer.press("r")
        await viewer.sees("Results", "is worse on bind", "1 worse")
        await viewer.press("c")
        await viewer.sees("CAPACITY", "25.0% more", "Assumptions")
        await viewer.press("f", "x", "enter")
        await viewer.sees("Write a whole number")
        await viewer.write("40")
        await viewer.press("down", "down", *"75", "enter")
        await viewer.sees("nothing without today's")
        await viewer.press("up", *"90", "enter")
        await viewer.sees("a fleet of 40 hosts", "CAPACITY", "to add")
        assert viewer.line_with("bind", "25.0% more", " 60 ", "+20")
        await viewer.press("x", "down")
        await viewer.write("boss.html")
        await viewer.press("enter")
        await viewer.sees("Saved")
        await viewer.press("escape")
        await viewer.no_longer_sees("CAPACITY")
    report = (tmp_path / "boss.html").read_text()
    assert report.startswith("<!DOCTYPE html>") and "60 hosts where there are 40" in report


async def test_an_emulated_run_stays_labelled_and_gets_no_hosts(make_run, home):
    lossy(make_run, bench=make_host(why_emulated="No KVM."))
    async with home() as viewer:
        await viewer.press("tab", "r")
        await viewer.sees("is worse on bind")
        await viewer.press("f", *"40", "enter")
        await viewer.sees("No capacity or migration advice")
        assert "EMULATED" in viewer.lines[0]


async def test_runs_side_by_side_lead_to_each_ones_capacity(make_run, home):
    lossy(make_run, name="aaaa")
    lossy(make_run, name="bbbb", bench=make_host(nested=True))
    async with home() as viewer:
        await viewer.press("tab", "space", "space", "c")
        await viewer.sees("never pooled")
        await viewer.press("r")
        await viewer.sees("1 comparison in common")
        await viewer.press("c")
        await viewer.sees("CAPACITY", "25.0% more")
        await viewer.press("c")
        await viewer.sees("No capacity or migration advice")


async def test_a_wide_table_moves_sideways(make_run, view):
    plan = pair_with('name = "varnish", object_size = "100k", tls = true, connections = 8')
    async with view(lossy(make_run, plan)) as viewer:
        await viewer.press("r", "n", "n")
        await viewer.sees("COMPARISONS")
        assert "verdict" not in viewer.text
        await viewer.press("right", "right", "right", "right")
        await viewer.sees("COMPARISONS", "verdict")


async def test_a_verdict_is_coloured_and_an_arm_named_like_one_is_not(make_run, view):
    plan = BIND.replace("arms.off", "arms.better")
    async with view(lossy(make_run, plan), size=(120, 200)) as viewer:
        await viewer.press("r")
        await viewer.sees("COMPARISONS")
        at = viewer.lines.index(viewer.line_with("workload", "better", "verdict"))
        plain = viewer.style_of("workload", below=at).color
        assert viewer.style_of("better", below=at).color == plain
        assert viewer.style_of("worse", below=at).color != plain


async def test_the_fleet_dialog_takes_a_mix_and_refuses_an_unknown_name(make_run, view):
    async with view(lossy(make_run, pair_with('name = "bind"', 'name = "varnish"'))) as viewer:
        await viewer.press("r")
        await viewer.sees("Results")
        await viewer.press("f")
        await viewer.write("bind=39@$9k, varnsh=11@$15k")
        await viewer.press("enter")
        await viewer.sees("'varnsh' is no workload", "'varnish'")
        await viewer.write("bind=39@$9k, varnish=11@$15k")
        await viewer.press("enter")
        await viewer.sees("a fleet of 50 hosts", "CAPACITY", "to add")
        assert viewer.line_with("total", " 63 ", "+13", "$135,000")
        await viewer.press("f")
        await viewer.sees("bind=39@$9k, varnish=11@$15k")
