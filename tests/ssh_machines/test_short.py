"""One run on a machine, for `make test`."""

import pytest

from tests.guests.results import assert_all_measured, by_arm, primary
from tests.ssh_machines.plans import BRIEF, PTI, run_on

pytestmark = [pytest.mark.guests, pytest.mark.one_core, pytest.mark.timeout(1800)]


def test_arms_take_turns_by_reboot_and_the_machine_ends_as_it_began(twinbench, start):
    server = start("rack1")
    server.wait_until_up()
    before = server.fingerprint()
    result = run_on(twinbench, server.lend_image(), BRIEF + PTI)

    assert server.fingerprint() == before
    assert_all_measured(result)
    assert by_arm(result, "checked")["on"].count("pti=on") == 1
    assert primary(result)[0]["change_pct"] > 50
    assert (result["interleaved"], result["emulated"], result["nested"]) == ("boot", True, False)
