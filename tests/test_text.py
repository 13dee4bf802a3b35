from twinbench.text import columns


def test_columns_line_up_on_a_terminal_whatever_the_script():
    assert columns([["計画", "1"], ["plan", "22"]], right=[1]) == "計画   1\nplan  22"
