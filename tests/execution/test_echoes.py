"""What real commands repeat of their variables, quoted by the shell and cut by the runner."""

import pytest

from tests.support.planted import PASSWORD, find_leaks
from twinbench.report.formats import FORMATS, render

ARMS = {name: {"env": {"DB_PASSWORD": PASSWORD}} for name in ("a", "b")}


@pytest.mark.parametrize(
    "command",
    [
        'set -x; false "$DB_PASSWORD"',
        "export -p | grep DB_ >&2; false",
        'printf "%0185d%s" 0 "$DB_PASSWORD"',
        'printf "problem=%s refused" "$DB_PASSWORD"',
    ],
)
def test_a_trial_that_repeats_a_shared_value_does_not_bring_it_into_a_report(local_run, command):
    run = local_run({"run": command}, arms=ARMS)
    result, trial = run.go(), run.trials()[0]
    assert find_leaks(trial.problem) and find_leaks(trial.output)
    assert not find_leaks(repr(result.hider.hide_in_trial(trial)))
    assert not any(find_leaks(render(kind, [result])) for kind in FORMATS)
