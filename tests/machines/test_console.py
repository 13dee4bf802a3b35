import pytest

from twinbench.machines.console import Console

TRACE = b"""\
[ 2.1] Call Trace:
[ 2.1]  <TASK>
[ 2.1] RAX: 0000000000000000 RBX: ffff888003a40000
[ 2.1]  dump_stack_lvl+0x5d/0x80
"""


def console(*pieces):
    made = Console()
    for piece in pieces:
        made.add(piece)
    return made


def test_a_summary_keeps_a_panics_cause_and_leaves_out_its_trace():
    cause = "[ 2.0] Kernel panic - not syncing: VFS: Unable to mount root fs"
    assert console(f"{cause}\n".encode(), TRACE * 30).summary() == f"    {cause}"


@pytest.mark.parametrize("line", [b"Kernel panic - not syncing", b"(XEN) Panic on CPU 0"])
def test_a_panic_is_noticed_across_reads_and_remembered(line):
    assert not console(line[:9]).panicked
    assert console(line[:9], line[9:], b"x" * 100_000).panicked


def test_only_the_end_of_a_flood_is_kept_and_it_is_safe_to_print():
    text = console(b"y\n" * 500_000, b"\x1b]0;title\x07\x1b[2Jlast\x00").text()
    assert len(text) <= 64 << 10 and text.endswith("y\nlast")


def test_a_silent_guest_is_said_to_be_silent():
    assert "it printed nothing" in console().summary()
