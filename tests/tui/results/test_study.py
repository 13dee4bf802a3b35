from twinbench.service.plans import open_plan


async def test_a_study_shows_its_interactions_live_and_its_figures_in_the_results(make_run, view):
    def effect(point, arm):
        return -0.2 * (arm.name == "on" and not point.params["tls"])

    run = make_run(open_plan("varnish"), effects=effect, noise=0)
    run.add_rounds(4)
    run.end()
    async with view(run) as viewer:
        await viewer.sees("Δ 100k, true, 8 : tls=false", "differs")
    async with view(run, size=(80, 300)) as viewer:
        await viewer.press("r")
        await viewer.sees("PUBLISHED FIGURES")
        assert viewer.line_with("Plain cache", "about 5% overhead", "throughput -20.0%", "worse")
