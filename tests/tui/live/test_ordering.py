def order_of(viewer):
    names = ("syscall", "context-switch", "compute")
    return sorted(names, key=lambda name: viewer.lines.index(viewer.line_with(name, " us ")))


async def test_rows_are_sorted_by_cost_and_grouped_by_verdict(make_run, view):
    run = make_run(effects={"context-switch": 0.2, "compute": 0.5})
    run.add_rounds(8)
    async with view(run) as viewer:
        await viewer.press("o")
        await viewer.sees("worst first")
        assert order_of(viewer) == ["compute", "context-switch", "syscall"]
        await viewer.press("o", "o", "g")
        await viewer.sees("worse (2)", "same (1)")
        assert order_of(viewer) == ["context-switch", "compute", "syscall"]
