"""From the command to its first verdict, for a large change, one of 10% and none."""

import json
import statistics
import subprocess
import time
from typing import NamedTuple

from tests.bench.figure import Figure
from tests.bench.viewing import TWINBENCH
from twinbench.campaigns.calibration import propose_effect
from twinbench.host.affinity import off_the_guests_cpus
from twinbench.model.requests import Order
from twinbench.service.steering import tell_if_live, wait_for_runner
from twinbench.stats.figures import format_change, format_interval
from twinbench.stats.judge import Judgement
from twinbench.store.catalog import find_run
from twinbench.store.reader import Run
from twinbench.store.results import read_result
from twinbench.text import plural

REPEATS = 3  # of a change; identical arms take far longer, and get one run
PATIENCE_SECONDS = 900  # for one run
LOOK_SECONDS = 0.5


class Answer(NamedTuple):
    seconds: float
    judgement: Judgement  # undecided if the run or our patience ended first
    waited: bool  # for another run to leave the host


def measure(work):
    twinbench("build", "guest")
    for name, effect in (("tenth", 0.1), ("none", 0)):
        (work / f"{name}.toml").write_text(propose_effect(effect, None).plan_file.text)
    large = "compare", "pti=off", "pti=on", "-w", "syscall"
    for what, command, truth, repeats in (
        ("pti=on against pti=off on syscall", large, "worse", REPEATS),
        ("10% more work", ("run", work / "tenth.toml"), "worse", REPEATS),
        ("identical arms", ("run", work / "none.toml"), "same", 1),
    ):
        answers = [time_to_verdict(*command) for _ in range(repeats)]
        yield describe(f"First verdict, {what}", answers, truth)


def twinbench(*words):
    ended = subprocess.run([*TWINBENCH, *words], capture_output=True, text=True, check=False)
    if ended.returncode:
        raise SystemExit(ended.stderr)
    return ended.stdout


def time_to_verdict(*command):
    started, waited = time.monotonic(), False
    run_file = find_run(json.loads(twinbench(*command, "--detach", "--json"))["run"])
    try:
        with Run(run_file) as run, off_the_guests_cpus(run.spec.host):
            result = read_result(run)
            while True:
                [row], seconds = result.primary_rows, time.monotonic() - started
                waited |= result.status.waiting
                if row.judgement.verdict != "undecided":
                    break
                if not result.live and result.status.state != "finished":
                    cause = result.status.failure and result.status.failure.message
                    raise SystemExit(f"The run ended as {result.status.state}. {cause or ''}")
                if not result.live or seconds > PATIENCE_SECONDS:
                    break
                time.sleep(LOOK_SECONDS)
                result = read_result(run, result)
    finally:
        tell_if_live(run_file, Order("stop"))
        wait_for_runner(run_file)
    return Answer(seconds, row.judgement, waited)


def describe(what, answers, truth):
    """Identical arms may be too noisy for a verdict. That is neither right nor a false alarm."""
    verdicts = {answer.judgement.verdict for answer in answers}
    if verdicts == {truth}:
        seconds = statistics.median(answer.seconds for answer in answers)
        each = ", ".join(map(_took, answers))
        measured = f"{seconds:.0f} s (median of {each})" if answers[1:] else each
    else:
        measured = "; ".join(map(_in_full, answers))
    if any(answer.waited for answer in answers):
        measured += "; this includes waiting for another run"
    met = None if (truth, verdicts) == ("same", {"undecided"}) else verdicts == {truth}
    return Figure(what, measured, f"the verdict is {truth}", met)


def _took(answer):
    return f"{answer.seconds:.0f} s in {plural(answer.judgement.rounds, 'round')}"


def _in_full(answer):
    found = answer.judgement
    verdict = "no verdict" if found.verdict == "undecided" else found.verdict
    figures = f", at {format_change(found.change)} ({format_interval(found.interval)})"
    return f"{verdict} after {_took(answer)}" + figures * bool(found.rounds)
