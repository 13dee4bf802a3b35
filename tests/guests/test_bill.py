import pytest

from tests.guests.results import assert_all_measured, by_arm

pytestmark = [pytest.mark.guests, pytest.mark.slow, pytest.mark.timeout(3000)]


def test_each_active_mitigation_gets_a_verified_arm_and_the_bill_adds_up(twinbench):
    result = twinbench.json("bill", "-w", "syscall", "--scale", "smoke", "--rounds", 1)

    assert_all_measured(result)
    bill, seen, checked = result["bill"], by_arm(result, "mitigations"), by_arm(result, "checked")
    assert "no-spectre-v1" in seen  # every x86-64 CPU that speculates needs it
    for item in bill["items"]:
        assert set(item["switch"].split()) <= set(checked[item["arm"]])
        for file in item["files"]:
            assert seen[item["arm"]][file]["text"] != seen["default"][file]["text"]
            if item["alone_on"]:
                assert seen[item["alone_on"]][file]["text"] != seen["all-off"][file]["text"]
    [waterfall] = bill["waterfalls"]
    shares = [step["share_pct"] for step in (*waterfall["items"], waterfall["remainder"])]
    assert sum(shares) == pytest.approx(waterfall["total"]["share_pct"], abs=0.01)
    if result["emulated"]:  # where isolation makes a system call many times slower
        assert waterfall["items"][0]["switch"] == "pti=off"
    assert twinbench.json("report", result["run"])["bill"] == bill
