from tests.support.nights import add_nights_with_a_new_kernel


async def test_home_leads_to_each_series_with_its_shift_and_to_that_runs_report(home):
    first = add_nights_with_a_new_kernel()
    async with home() as viewer:
        await viewer.press("H")
        await viewer.sees("History of bench", "1 surely shifted", f"from run {first}", "2026-03-09")
        assert "worse" in viewer.line_with("> syscall, time, new vs old")
        await viewer.press("r")
        await viewer.sees(f"Run {first}: finished")
        await viewer.press("escape", "down")
        await viewer.sees("> syscall, time, level of old", "1.50 us")
        await viewer.press("escape")
        await viewer.sees("Plans")
