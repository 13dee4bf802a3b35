"""Who has a machine, and what is left of a run."""

import pytest

from twinbench.remote import files, lease, visit
from twinbench.remote.system import Refusal

FOLDERS = "boot", "var", "run", "lib"


@pytest.fixture
def reboots(monkeypatch):
    asked = []
    monkeypatch.setattr(visit.Visit, "reboot", lambda self: asked.append(self))
    monkeypatch.setattr(visit.os, "sync", lambda: None)
    return asked


def take(run, runner="one", again=False, patience=900):
    guest = visit.Visit("", None)
    return guest, guest.take({"run": run, "runner": runner, "patience": patience}, again)


def boot_arm(machine):
    machine.write({"proc/cmdline": "BOOT_IMAGE=/x twinbench.once=f00d pti=off"})


def test_a_run_waits_for_another_until_that_has_been_silent_too_long(machine, reboots):
    take("a")
    assert take("b")[1] == {"taken": False, "ahead": "a"}
    take("a", "resumed", patience=0)
    assert not take("a", "one", again=True)[1]["taken"]  # so its sweeper leaves the machine alone
    assert take("b")[1]["taken"]


def test_all_is_gone_afterwards_and_only_an_arms_boot_is_rebooted(machine, reboots):
    before = machine.files(*FOLDERS)
    guest, _ = take("a")
    files.receive(lambda size: b"x" * min(size, 2), "image", 9, [(1, 3), (6, 1)])
    assert (lease.folder() / "image").read_bytes() == b"\0xxx\0\0x\0\0"
    assert files.lacks("image", 9) == {"lacks": False}
    guest.give_back("one", may_reboot=True)
    assert (machine.files(*FOLDERS), reboots) == (before, [])

    guest, _ = take("a")
    guest.boot_once("f00d", ["pti=off"], None, None)
    boot_arm(machine)
    guest.give_back("one", may_reboot=True)
    (machine.root / "run/twinbench-machine-leaving").unlink()  # as the reboot does
    assert (machine.files(*FOLDERS), len(reboots)) == (before, 2)


def test_in_an_arms_boot_it_is_described_as_it_usually_is_or_not_at_all(machine, reboots):
    guest, _ = take("a")
    boot_arm(machine)
    assert "quiet" in guest.describe_usual()["files"]["proc/cmdline"]
    guest.give_back("one", may_reboot=False)
    with pytest.raises(Refusal, match="settings of an earlier run"):
        guest.describe_usual()


def test_a_machine_that_will_not_reboot_is_not_left_set_to_boot_an_arm(
    machine, monkeypatch, reboots
):
    def refuse(_):
        raise Refusal("is inhibited", "")

    before = machine.files("boot")
    monkeypatch.setattr(visit.Visit, "reboot", refuse)
    with pytest.raises(Refusal):
        take("a")[0].boot_once("f00d", [], None, None)
    assert machine.files("boot") == before


def test_nobody_gives_back_what_another_runner_has_taken(machine, reboots):
    guest, _ = take("a", "later")
    with pytest.raises(Refusal, match="another runner"):
        guest.give_back("one", may_reboot=True)
    assert lease.read()


def test_it_leaves_an_arms_boot_even_if_tidying_fails_and_the_next_run_waits(
    machine, reboots, monkeypatch
):
    guest, _ = take("a")
    boot_arm(machine)
    monkeypatch.setattr(visit.sandbox, "end_all", lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        guest.give_back("one", may_reboot=True)
    assert (len(reboots), take("a")[1]) == (1, {"taken": False})


def test_someones_disk_is_not_filled(machine, reboots):
    take("a")
    with pytest.raises(Refusal, match="MiB free in"):
        files.lacks("image", 1 << 60)


def test_the_lease_stays_while_an_arms_boot_cannot_be_taken_back(machine, reboots):
    guest, _ = take("a")
    guest.boot_once("f00d", [], None, None)
    (machine.root / "boot").rename(machine.root / "unmounted")
    with pytest.raises(Refusal, match="has not mounted"):
        guest.give_back("one", may_reboot=True)
    assert lease.read()
