from tests.support.planted import PLAN, find_leaks, plant_echoes
from tests.tui.viewer import LARGE
from twinbench.store.reader import Run
from twinbench.store.results import read_result
from twinbench_tui import feed


async def test_no_screen_of_a_run_shows_a_shared_value(make_run, view):
    run = make_run(PLAN)
    async with view(run, LARGE) as viewer:
        plant_echoes(run)
        for keys, words in (
            ((), "tenant=<hidden 2>"),
            (("a",), "env.DB_PASSWORD"),
            (("escape", "w"), "said refused <hidden 1>"),
            (("escape", "home", "enter"), "1 Trials"),
            (("6",), "printed refused <hidden 1>"),
            (("7",), "console refused <hidden 1>"),
            (("escape", "r"), "Compared with"),
            (("end",), "from seed"),
        ):
            await viewer.press(*keys)
            await viewer.sees(words)
            assert not find_leaks(viewer.text)


async def test_the_lists_show_no_shared_value(make_run, save_plan, home):
    make_run(PLAN).end()
    save_plan(text=PLAN)
    async with home(LARGE) as viewer:
        await viewer.until(lambda: viewer.text.count("Is <hidden 2> faster") >= 2)
        assert not find_leaks(viewer.text)


def test_a_hidden_value_in_the_status_is_no_news_at_every_look(make_run):
    run = make_run(PLAN)
    plant_echoes(run)
    with Run(run.path) as reader:
        follower = feed.Follower(reader, read_result(reader))
        assert follower.look() is follower.look()
