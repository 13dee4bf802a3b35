import pytest


@pytest.mark.parametrize(
    "words", ["unpause", "report --no-redact", "run pti --fail-if-better 5", "--no-version"]
)
def test_the_opposite_command_or_option_is_not_suggested(twinbench, words):
    ended = twinbench(*words.split())
    assert ended.status == 2 and "No such" in ended.err and "Did you mean" not in ended.err


def test_a_misspelt_option_gets_the_one_that_was_meant(twinbench):
    assert "Did you mean '--redact'?" in twinbench("report", "--redcat").err
