"""Each check looks at one thing and changes nothing."""

import sys
import threading
from collections.abc import Iterator

from twinbench.errors import TwinbenchError
from twinbench.host.jitter import measure_jitter
from twinbench.host.noise import find_noise
from twinbench.host.placement import default_vcpus, place, threads_per_core
from twinbench.machines.address import is_local, is_ssh, is_system
from twinbench.machines.local_queue import HERE
from twinbench.machines.registry import open_backend
from twinbench.machines.set_up import LEFT_BRIDGES, SOCKET_LINK
from twinbench.model.check import Check, grade
from twinbench.model.host import Survey
from twinbench.plan.units import format_size
from twinbench.process import run_program
from twinbench.service.doctor.machine import examine_machine
from twinbench.service.doctor.software import examine_software
from twinbench.text import list_ranges

_NOISY_JITTER = 0.1
_SMALLEST_PAIR = 2304 << 20


def examine(uri: str | None, with_noise: bool = True) -> list[Check]:
    """Looking for noise makes some, and takes a live run's guests for it."""
    noise = _noise() if with_noise and is_local(uri or HERE) else ()
    return [*_reach(uri), *examine_software(), *noise]


def _reach(uri: str | None) -> Iterator[Check]:
    advice = None
    try:
        backend = open_backend(uri)
        if is_local(backend.uri):
            advice = (
                "Run `make setup`, or install libvirt's daemon with its QEMU and storage drivers."
            )
        host = backend.survey()
    except TwinbenchError as error:
        yield Check(
            "problem",
            "ssh" if is_ssh(uri) else "libvirt",
            error.message,
            advice or error.hint or "",
        )
        return
    if host.platform:
        yield from examine_machine(host)
        return
    versions = ", ".join(f"{name} {version}" for name, version in host.versions.items())
    yield Check("ok", "libvirt", f"{host.uri}: {versions}")
    if host.unknown:
        yield Check("ok", "host", f"{host.hostname}: {host.cpu_model}")
        yield Check("warning", "noise", host.unknown, "`twinbench run noise` measures it.")
    yield from _capacity(host)


def _capacity(host: Survey) -> Iterator[Check]:
    if emulated := bool(host.why_no_kvm):
        state = "EMULATION: numbers describe the emulator, not this hardware."
        yield Check("warning", "accelerator", state, host.why_no_kvm or "")
    else:
        yield Check("ok", "accelerator", host.accelerator)
    if host.accelerator == "kvm" and not is_system(host.uri):
        yield Check("warning", "link", "UDP on loopback", SOCKET_LINK)
    if host.left_bridges:
        yield Check("warning", "leftovers", ", ".join(host.left_bridges), LEFT_BRIDGES)
    yield Check("ok", "arm types", ", ".join(host.virts))
    per_core = 1 if emulated or host.xen else threads_per_core(host.cores)
    count = 1 if emulated else default_vcpus(host.cores, per_core) // per_core
    placement = place(host, count, per_core, 1 if emulated else None)
    places = {
        "arms": placement.arms,
        "driver": placement.driver,
        "controller": placement.controller,
    }
    state = "; ".join(f"{who} on {list_ranges(cpus)}" for who, cpus in places.items())
    yield grade("cpus", len(host.cores) >= 3, state, "With under 3 cores, some of them share one.")
    state = f"{format_size(host.free_memory)} available"
    advice = "Set a small `memory` in each arm."
    yield grade("memory", host.free_memory >= _SMALLEST_PAIR, state, advice)


def _find_jitter() -> float:
    """A thread would time its waits for the interpreter's lock, so it asks another process."""
    if threading.current_thread() is threading.main_thread():
        return measure_jitter()
    code = "from twinbench.host.jitter import measure_jitter; print(measure_jitter())"
    return float(run_program([sys.executable, "-P", "-c", code]).split()[-1])


def _noise() -> Iterator[Check]:
    yield from find_noise()
    jitter = _find_jitter()
    state = f"a fixed piece of work varies by {jitter:.1%}"
    advice = "Verdicts will take more rounds. `twinbench run noise` shows what can be resolved."
    yield grade("jitter", jitter <= _NOISY_JITTER, state, advice)
