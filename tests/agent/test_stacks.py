import os
import struct
import subprocess
import sys

import pytest

from twinbench.agent import perf, stacks
from twinbench.agent.sampling import PERIOD, Sampler
from twinbench.agent.stacks import Symbols, Tally
from twinbench.agent.system import RequestError
from twinbench.machines.replies import Samples

BASE, GONE = 0xFFFFFFFF81000000, 5_000_000  # no process has such a number
NAMES = [
    "do_syscall_64",
    "vfs_read.isra.0",
    "do_user_addr_fault",
    "do_idle",
    "handle_softirqs",
    "check_events",
]
AT = {name.partition(".")[0]: BASE + 256 * at + 9 for at, name in enumerate(NAMES)}


class KnownSymbols(Symbols):
    def read(self):
        return [b"%016x T %s" % (BASE + 256 * at, name.encode()) for at, name in enumerate(NAMES)]


def record(kind, body):
    return struct.pack("IHH", kind, 0, 8 + len(body)) + body


def named(process, name):
    return record(3, struct.pack("II16s", process, process, name))


def in_kernel(*functions, process=GONE):
    chain = [2**64 - 128, *(AT[name] for name in reversed(functions))]
    return record(
        9, struct.pack(f"QIIQ{len(chain)}QQ", chain[1], process, process, len(chain), *chain, 0)
    )


def in_user(address, rcx=7):
    return record(9, struct.pack("QIIQQQ", address, GONE, GONE, 0, 2, rcx))


def fault(address):
    return record(9, struct.pack("Q", address))


def folded(*records):
    tally = Tally()
    tally.read(b"".join((named(GONE, b"my app;1"), *records)))
    lines = (line.rpartition(" ") for line in tally.fold(KnownSymbols()).splitlines())
    return {stack.removeprefix("my_app_1;"): int(count) for stack, _, count in lines}


def test_stacks_run_from_the_program_to_the_innermost_function():
    assert folded(in_kernel("do_syscall_64", "vfs_read") * 3) == {"do_syscall_64;vfs_read": 3}


def test_a_sample_on_the_return_from_a_system_call_is_not_the_programs():
    found = folded(in_user(0x4000, rcx=0x4000) * 5, in_user(0x4008, rcx=0x4000) * 2)
    assert found == {"[return from system call]": 5, "[user code]": 2}


def test_an_instruction_that_faults_keeps_what_its_faults_cannot_explain():
    found = folded(
        in_kernel("do_user_addr_fault", "check_events") * 10,
        fault(0x7050),
        in_user(0x50) * 90,
        in_user(0x60),
    )
    assert found == {"do_user_addr_fault": 10, "[return from page fault]": 20, "[user code]": 71}


def test_idling_and_the_agent_are_left_out_but_not_interrupts_that_end_idling():
    idle, woken = (
        in_kernel("do_idle", process=0),
        in_kernel("do_idle", "handle_softirqs", process=0),
    )
    own = in_kernel("vfs_read", process=os.getpid())
    assert folded(idle, woken, own) == {"[kernel];do_idle;handle_softirqs": 1}


def test_a_child_that_has_gone_has_its_parents_name():
    forked = record(7, struct.pack("IIIIQ", GONE + 1, GONE, GONE + 1, GONE, 0))
    assert folded(forked, in_kernel("vfs_read", process=GONE + 1)) == {"vfs_read": 1}


def test_lost_samples_still_count():
    assert folded(record(2, struct.pack("QQ", 1, 40))) == {"[unknown];[unknown]": 40}


def test_too_many_stacks_lose_frames_and_no_samples(monkeypatch):
    monkeypatch.setattr(stacks, "MOST_TEXT", 200)
    deep = [in_kernel(*["do_syscall_64"] * depth, "vfs_read") for depth in range(8, 30)]
    assert sum(folded(*deep).values()) == 22


@pytest.fixture
def may_use_perf():
    try:
        for event in perf.open_events(perf.SOFTWARE, 0):
            os.close(event)
    except RequestError:
        pytest.skip("this user may not open perf events")


def test_the_samples_of_a_real_program_add_up_to_its_cpu_time(may_use_perf, tmp_path):
    (tmp_path / "tb-spinner").symlink_to(sys.executable)
    sampler = Sampler()
    sampler.start()
    spin = "import time\nwhile time.process_time() < 1.5: sum(range(9999))"
    subprocess.run(
        [tmp_path / "tb-spinner", "-Sc", spin], check=True, env={"PYTHONHOME": sys.base_prefix}
    )
    own = [x for x in Samples(**sampler.stop()).stacks.splitlines() if x.startswith("tb-spinner;")]
    assert own[0].startswith("tb-spinner;[user code] ")
    assert sum(int(x.split()[-1]) for x in own) * PERIOD / 1e9 == pytest.approx(1.5, rel=0.3)


def test_counters_that_the_cpu_lacks_are_left_out(may_use_perf, monkeypatch):
    monkeypatch.setattr(perf, "_HARDWARE_EVENTS", {"faults": (perf.SOFTWARE, 2), "none": (99, 0)})
    counters = perf.HardwareCounters()
    counters.start()
    subprocess.run([sys.executable, "-Sc", "b'x' * (1 << 20)"], check=True)
    counts = counters.stop()["counts"]
    assert counts.keys() == {"faults"}
    assert counts["faults"] > 200
