"""Profiles of real guests, against truths that are known beforehand."""

import pytest

pytestmark = [pytest.mark.guests, pytest.mark.slow, pytest.mark.timeout(1500)]

ENTRY = "kernel entry and exit"


def explain(twinbench, control, arm, *workloads):
    twinbench.json("compare", control, arm, "-w", *workloads, "--scale", "smoke", "--rounds", 1)
    return twinbench.json("explain", "last", "--all")["why"]


def test_page_table_isolation_comes_out_as_entry_and_exit(twinbench):
    calls, faults = explain(twinbench, "pti=off", "pti=on", "syscall", "page-fault")
    assert calls["functions"][0]["name"] == faults["functions"][0]["name"] == ENTRY
    assert calls["functions"][0]["change"] > calls["total"]["change"] / 2


def test_poisoning_freed_pages_heads_the_profile(twinbench):
    """The kernel fills each page when it is freed, and searches it when it is used again."""
    [why] = explain(twinbench, "page_poison=0", "page_poison=1", "page-fault")
    assert why["functions"][0]["name"].startswith(("memchr_inv", "memset"))
    assert why["functions"][0]["subsystem"] == "memory management"


def test_identical_arms_list_nothing(twinbench):
    [why] = explain(twinbench, "pti=on", "pti=on", "pipe")
    assert (why["boots"], why["functions"], why["subsystems"], why["programs"]) == (8, [], [], [])
    assert twinbench.json("report", "last")["settings"] == []
