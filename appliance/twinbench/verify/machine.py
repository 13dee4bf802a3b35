"""An arm's type, kernel, size, environment and set-up, against what its guest reports."""

from collections.abc import Iterator

from twinbench.mitigations.observation import Observation
from twinbench.mitigations.words import split_words
from twinbench.plan.model import Arm
from twinbench.text import plural
from twinbench.verify.outcomes import Caveat, Checked, CheckResult, Problem, Unchecked

_MIB = 2**20
# MemTotal leaves out the kernel's image, its page structures and the firmware's share.
_RESERVED_SHARE = 0.2
_RESERVED_BYTES = 100 * _MIB
_LIMIT_CPUS = {"maxcpus", "nr_cpus", "possible_cpus", "nosmp", "l1tf"}
_LIMIT_MEMORY = {"mem", "memmap", "crashkernel"}


def format_memory(size: int) -> str:
    return f"{round(size / _MIB)}M"


def check_machine(arm: Arm, seen: Observation, kernel: str | None) -> Iterator[CheckResult]:
    if arm.virt != "machine":  # which is whatever it is
        yield _check_virt(arm, seen)
    if kernel is not None:
        yield check_kernel(kernel, seen)
    elif arm.kernel:
        yield Unchecked(f"kernel={arm.kernel}")
    if arm.vcpus is not None:
        yield _check_vcpus(arm.vcpus, seen)
    if arm.memory is not None:
        yield _check_memory(arm.memory, seen)
    if arm.image:
        yield Unchecked(f"image={arm.image}")
    if arm.hash_key:
        yield _check_hash_key(arm.hash_key, seen)
    if arm.runtime != "none" or seen.runtime:
        yield from _check_runtime(arm, seen)
    yield from _check_env(arm, seen)
    if arm.setup:
        yield _check_setup(seen)


def _check_virt(arm: Arm, seen: Observation) -> CheckResult:
    setting = f"virt={arm.virt}"
    if seen.virt != arm.virt:
        return Problem(
            setting=setting,
            reason=f"The guest reports its type as {seen.virt}.",
            fix="Run `twinbench doctor`, and check that the kernel supports this type of guest.",
        )
    return Checked(setting)


def check_kernel(kernel: str, seen: Observation) -> CheckResult:
    if seen.kernel == kernel:
        return Checked(f"kernel={kernel}")
    return Problem(
        setting=f"kernel={kernel}",
        reason=f"The machine runs {seen.kernel}.",
        fix="Choose a kernel from `twinbench kernels`, or check which one your own image boots.",
    )


def _check_vcpus(vcpus: int, seen: Observation) -> CheckResult:
    setting = f"vcpus={vcpus}"
    if seen.vcpus == vcpus:
        return Checked(setting)
    words = split_words(seen.cmdline)
    if seen.vcpus < vcpus and any(w.name in _LIMIT_CPUS or "nosmt" in w.bare for w in words):
        return Unchecked(setting)
    return Problem(
        setting=setting,
        reason=f"The guest has {plural(seen.vcpus, 'CPU')} online.",
        fix="Ask for a number that the host and the guest's kernel support.",
    )


def _check_memory(memory: int, seen: Observation) -> CheckResult:
    setting = f"memory={format_memory(memory)}"
    if not seen.memory:
        return Unchecked(setting)
    if memory * (1 - _RESERVED_SHARE) - _RESERVED_BYTES <= seen.memory <= memory:
        return Checked(setting)
    if seen.memory < memory and any(w.name in _LIMIT_MEMORY for w in split_words(seen.cmdline)):
        return Unchecked(setting)
    return Problem(
        setting=setting,
        reason=f"The guest has {format_memory(seen.memory)}.",
        fix="Ask for a size that the host can give, and check that nothing balloons the guest.",
    )


def _check_hash_key(key: str, seen: Observation) -> CheckResult:
    setting = f"hash_key={key[:8]}..."
    if seen.hash_key == key:
        return Checked(setting)
    return Problem(
        setting=setting,
        reason="The network card reports another receive-hash key.",
        fix="Use a card that takes a key (virtio_net does from Linux 5.18), or remove hash_key.",
    )


def _check_runtime(arm: Arm, seen: Observation) -> Iterator[CheckResult]:
    setting = f"runtime={arm.runtime}"
    if seen.runtime != arm.runtime:
        yield Problem(
            setting=setting,
            reason=f"A command in its container finds itself under {seen.runtime or 'nothing'}.",
            fix="Check that `setup` leaves the runtime's program as it is.",
        )
        return
    yield Checked(setting)
    if arm.runtime == "gvisor":
        yield Caveat(
            "gVisor uses the guest's network here, so the cost of its own stack is left out."
        )


def _check_env(arm: Arm, seen: Observation) -> Iterator[CheckResult]:
    for name, value in arm.env.items():
        if seen.env.get(name) == value:
            yield Unchecked(f"env.{name}")
        else:
            found = "another value for it" if name in seen.env else "no such variable"
            yield Problem(
                setting=f"env.{name}",
                reason=f"Commands in the guest see {found}.",
                fix="Use a name that the guest's shell accepts and does not set itself.",
            )


def _check_setup(seen: Observation) -> CheckResult:
    if seen.setup_done:
        return Unchecked("setup")
    return Problem(
        setting="setup",
        reason="It did not run to an end with status 0.",
        fix="Correct the arm's `setup`. It runs in the guest, which has no network.",
    )
