from twinbench_tui.charts.sparkline import sparkline


def test_it_shows_the_latest_rounds_that_fit():
    assert sparkline([9, 0.0, 0.5, 1.0], width=3, least_span=0.06) == "▁▄▇"


def test_noise_far_below_the_margin_looks_flat():
    assert sparkline([0.100, 0.101, 0.099], width=8, least_span=0.06) == "▄▄▄"
