from tests.tui.viewer import MIDDLE
from twinbench.errors import StoreError
from twinbench.store.reader import Run


def marks(viewer):
    return sum(line.count("●") for line in viewer.lines if "┤" in line[:12] or "│" in line[2:12])


async def test_the_selected_rows_trials_show_as_they_arrive(make_run, view):
    run = make_run(effects={"syscall": 0.5}, noise=0)
    async with view(run, MIDDLE) as viewer:
        await viewer.sees("Trials · syscall", "No valid trial")
        run.begin_round()
        run.measure(0, trials=2)
        await viewer.until(lambda: marks(viewer) == 2)
        run.measure(0, trials=3)
        await viewer.until(lambda: marks(viewer) == 5)
        await viewer.sees("2.25 us ┤", "~1")
        await viewer.press("down")
        await viewer.sees("Trials · context-switch", "No valid trial")


async def test_trials_stay_when_their_round_ends_and_go_when_it_is_discarded(make_run, view):
    run = make_run(effects={"syscall": 0.5}, noise=0)
    async with view(run, MIDDLE) as viewer:
        run.add_rounds(1)
        run.begin_round()
        run.measure(0, trials=2)
        await viewer.until(lambda: marks(viewer) == 18)
        run.end("stopped")
        await viewer.until(lambda: marks(viewer) == 16)


async def test_trials_that_cannot_be_read_leave_the_rest_of_the_screen(make_run, view, monkeypatch):
    def fail(*_):
        raise StoreError("Its trials are damaged.", "Restore it.")

    monkeypatch.setattr(Run, "point_trials", fail)
    async with view(make_run(), MIDDLE) as viewer:
        await viewer.sees("Its trials are damaged.", "context-switch")
