import contextlib
import threading

import pytest

from tests.tui.ssh import RACK1, RACK2, make_machine, on_machines
from tests.tui.viewer import MIDDLE, SMALL
from twinbench import paths
from twinbench.errors import InputError, SshError
from twinbench.machines.protocols import Resource
from twinbench.model.check import Check
from twinbench.service.doctor import checks
from twinbench.service.saved_machines import list_machines, save_machine

FOUND = [
    Check("ok", "machine", "Debian 13 on VMware, [b]8[/x] CPUs\x1b[2J"),
    Check("warning", "boot loader", "GRUB cannot write its environment block.", "Move /boot."),
]


@pytest.fixture
def examined(ssh, monkeypatch):
    uris, here = [], checks.examine

    def examine(uri, **options):
        if uri is None:
            return here(uri, **options)
        uris.append(uri)
        return FOUND

    monkeypatch.setattr(checks, "examine", examine)
    return uris


def test_an_address_is_saved_once_and_in_a_form_that_works_from_any_folder(ssh, tmp_path):
    for text in ("rack1", " ssh://rack1 ", "qemu+ssh://rack1/system", "rack2?keyfile=my key"):
        save_machine(text)
    save_machine("rack3?folder=/a b")
    assert list_machines() == [
        "ssh://rack1",
        "qemu+ssh://rack1/system",
        f"ssh://rack2?keyfile={tmp_path}/my%20key",
        "ssh://rack3?folder=/a%20b",
    ]


@pytest.mark.parametrize("text", ["", "a b", "me:secret@rack1", "http://rack1", "qemu:///system"])
def test_what_is_no_other_machine_is_not_saved(ssh, text):
    with pytest.raises(InputError):
        save_machine(text)
    assert list_machines() == []


@pytest.mark.parametrize("size", [SMALL, MIDDLE])
async def test_a_machine_is_added_examined_and_forgotten(home, examined, size):
    async with home(size) as viewer:
        await viewer.sees("M Machines", "? Help")
        await viewer.press("M")
        await viewer.sees("Press + to add one")
        await viewer.press("enter", "+")
        await viewer.write("two words")
        await viewer.press("enter")
        await viewer.sees("is not the address of a machine")
        await viewer.write(RACK1)
        await viewer.press("enter")
        await viewer.sees("1 warning: boot loader", "Move /boot.", "[b]8[/x] CPUs", "? Help")
        assert list_machines() == examined == [f"ssh://{RACK1}"]
        await viewer.press("question_mark")
        await viewer.sees("Add a machine.")
        await viewer.press("end")
        await viewer.sees("Addresses")
        await viewer.press("escape", "d")
        await viewer.until(lambda: len(examined) == 2)
        await viewer.press("-", "y")
        await viewer.sees("Press + to add one")
    assert list_machines() == []


async def test_a_silent_machine_holds_up_neither_the_keys_nor_the_others(
    home, examined, monkeypatch
):
    silent, _ = map(save_machine, (RACK1, RACK2))
    release, usual = threading.Event(), checks.examine

    def examine(uri, **options):
        if uri == silent and release.wait(30):
            raise SshError("It does not answer.", "Switch it on.")
        return usual(uri, **options)

    monkeypatch.setattr(checks, "examine", examine)
    async with home() as viewer:
        await viewer.press("M")
        await viewer.sees("looking…")
        await viewer.press("down")
        await viewer.sees("Move /boot.")
        release.set()
        await viewer.sees("✗ cannot measure", "Move /boot.")
        await viewer.press("up")
        await viewer.sees("It does not answer.", "Switch it on.")


async def test_a_bad_line_in_the_file_is_explained_and_never_contacted(home, examined):
    (paths.home() / "machines.txt").write_text("ftp://rack1\n")
    async with home() as viewer:
        await viewer.press("M")
        await viewer.sees("not an address that twinbench knows")
    assert examined == []


@pytest.mark.parametrize("role", ["arms", "driver"])
async def test_doctor_stays_away_from_a_machine_in_use_until_asked(home, examined, make_run, role):
    used, other = make_machine(RACK1), make_machine(RACK2)
    make_run(bench=on_machines(used) if role == "arms" else on_machines(other, driver=used))
    save_machine(f"root@{RACK1}")
    async with home() as viewer:
        await viewer.press("M")
        await viewer.sees("in use by 3f2a91bc", "doctor would disturb")
        assert examined == []
        await viewer.press("d")
        await viewer.sees("Move /boot.")


@pytest.mark.parametrize("size", [SMALL, MIDDLE])
async def test_cleaning_lists_and_asks_before_it_removes(home, ssh, examined, monkeypatch, size):
    left = [f"/var/tmp/twinbench/0ddba11{number}" for number in range(7)]

    def list_stored(_backend):
        found = [
            Resource("folder", x, 2**20, lambda x=x: left.remove(x), run="0ddba110", claim=None)
            for x in left
        ]
        return contextlib.nullcontext((found, []))

    monkeypatch.setattr(type(ssh), "list_stored", list_stored)
    save_machine(RACK1)
    async with home(size) as viewer:
        await viewer.press("M")
        await viewer.sees("Move /boot.")
        for answer in ("enter", "y"):
            await viewer.press("C")
            await viewer.sees("Remove 7 items, 7 MiB?", left[0], "and 2 more")
            assert len(left) == 7
            await viewer.press(answer)
        await viewer.sees("Removed 7 items")
        await viewer.press("escape", "C")
        await viewer.sees("Found nothing to remove.")
    assert left == []
