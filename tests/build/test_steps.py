import pytest

from twinbench.build.steps import logged_steps
from twinbench.errors import BuildError
from twinbench.process import run_program


def test_a_failure_names_its_step_and_the_log_and_shows_the_logs_end(work):
    log = work / "base.log"
    with pytest.raises(BuildError) as raised, logged_steps("Image", 2, log, print) as begin:
        run_program(["echo", "all is well"], on_line=begin(1, "installing"))
        run_program(["sh", "-c", "seq 500; exit 3"], on_line=begin(2, "making the disk"))
    first, *end, last = raised.value.message.splitlines()
    assert first == "Image, step 2 of 2: making the disk: sh failed with status 3:"
    assert (len(end), end[-1].strip(), last) == (15, "500", f"The whole log is {log}")
    kept = [line.split(maxsplit=1)[1] for line in log.read_text().splitlines()[:4]]
    assert kept[1:] == ["all is well", "== Image, step 2 of 2: making the disk", "1"]


def test_a_failure_that_no_program_printed_is_in_the_log_too_and_keeps_its_hint(work):
    with pytest.raises(BuildError) as raised, logged_steps("Image", 1, work / "log", print):
        raise BuildError("It is too large.", "Take less.")
    assert raised.value.hint == "Take less." and "It is too large." in (work / "log").read_text()
