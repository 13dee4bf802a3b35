from tests.support.plans import BIND, pair_with
from tests.support.runs import make_host


def lossy(make_run, plan=BIND, **options):
    run = make_run(plan, effects=lambda _, arm: -0.2 * (arm.name == "on"), noise=0, **options)
    run.add_rounds(4)
    run.end()
    return run


def section(viewer):
    return next(x.text.strip() for row in viewer.strips[1:3] for x in row if x.style.reverse)


async def turn_to(viewer, name):
    for _ in range(16):
        await viewer.pilot.pause()
        if section(viewer) == name:
            return
        await viewer.press("right")
    raise AssertionError(f"There is no {name} in:\n{viewer.text}")


async def test_the_finding_capacity_and_the_export_are_reached_from_a_run(make_run, view, tmp_path):
    async with view(lossy(make_run)) as viewer:
        await viewer.press("r")
        await viewer.sees("Results", "is worse on bind", "1 worse")
        await turn_to(viewer, "Capacity")
        await viewer.sees("CAPACITY", "25.0% more", "Assumptions")
        await viewer.press("F", "x", "enter")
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
        await viewer.press("F", *"40", "enter")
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
        await viewer.press("]")
        await turn_to(viewer, "Capacity")
        await viewer.sees("aaaa, 1 of 2", "CAPACITY", "25.0% more")
        await viewer.press("]")
        await viewer.sees("No capacity or migration advice")


async def test_the_row_of_sections_follows_the_keys_and_the_scrolling(make_run, view):
    async with view(lossy(make_run)) as viewer:
        await viewer.press("r")
        await viewer.sees("Summary", "Reproduce")
        await viewer.press("left")
        await viewer.until(lambda: section(viewer) == "Reproduce")
        assert viewer.lines.index(viewer.line_with("REPRODUCE")) <= 4
        await viewer.press("up")
        await viewer.until(lambda: section(viewer) == "Host")
        await viewer.press("enter")
        await viewer.sees("1 Trials", "by round")
        await viewer.press("h")
        await viewer.sees("Plans")


async def test_a_wide_table_keeps_its_verdicts_in_sight(make_run, view):
    plan = pair_with('name = "varnish", object_size = "100k", tls = true, connections = 8')
    async with view(lossy(make_run, plan)) as viewer:
        await viewer.press("r")
        await turn_to(viewer, "Comparisons")
        await viewer.sees("object_size=100k tls=true connections=8")
        assert viewer.line_with("change", "95% interval", "verdict")
        assert viewer.line_with("-20.0%", " to ", "worse")


async def test_what_cannot_be_made_to_fit_moves_sideways(make_run, view):
    plan = BIND.replace("arms.off", f"arms.{'o' * 30}").replace("arms.on", f"arms.{'n' * 30}")
    async with view(lossy(make_run, plan)) as viewer:
        await viewer.press("r")
        await turn_to(viewer, "Comparisons")
        await viewer.sees("z Wide tables")
        assert "verdict" not in viewer.text
        await viewer.press("z")
        await viewer.sees("COMPARISONS", "verdict")
        await viewer.press("z")
        await viewer.no_longer_sees("verdict")


async def test_secondary_metrics_are_folded_away_unless_they_are_judged(make_run, view):
    metrics = ", ".join(f'{{name = "{x}", unit = "ns"}}' for x in ("main", "gated", "aside"))
    plan = pair_with(
        f'name = "job", run = "true", metrics = [{metrics}], judge = ["main", "gated"]'
    )
    async with view(lossy(make_run, plan)) as viewer:
        await viewer.press("r")
        await turn_to(viewer, "Comparisons")
        assert viewer.line_with("  gated", "-20.0%", "better") and "aside" not in viewer.text
        await viewer.press("space")
        await viewer.sees("  aside")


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
        await viewer.press("F")
        await viewer.write("bind=39@$9k, varnsh=11@$15k")
        await viewer.press("enter")
        await viewer.sees("'varnsh' is no workload", "'varnish'")
        await viewer.write("bind=39@$9k, varnish=11@$15k")
        await viewer.press("enter")
        await viewer.sees("a fleet of 50 hosts", "CAPACITY", "to add")
        assert viewer.line_with("total", " 63 ", "+13", "$135,000")
        await viewer.press("F")
        await viewer.sees("bind=39@$9k, varnish=11@$15k")
