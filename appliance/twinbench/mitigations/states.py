"""What a line of /sys/devices/system/cpu/vulnerabilities says about cost."""

from collections.abc import Mapping
from typing import Literal

from twinbench.plan.model import Frozen
from twinbench.text import printable

State = Literal["on", "off", "not-affected", "unknown"]

# The kernel's first word says whether it is safe, and ours whether it pays. They part where
# the kernel does the work but is not satisfied with it.
_PAID_FOR_YET_VULNERABLE = {
    "retbleed": ("untrained return thunk",),
    "spec_rstack_overflow": ("safe ret",),
    "spectre_v2": ("lfence", "eibrs", "minimal", "retpoline"),
}
_VERW_WITHOUT_MICROCODE = "clear cpu buffers attempted"


class Mitigation(Frozen):
    state: State
    text: str


def normalise(text: str) -> str:
    """A line without what differs between kernels and listings that say the same."""
    return " ".join(text.lower().split()).removeprefix("kvm: ")


def classify(name: str, text: str) -> State:
    """Whether the kernel pays for the mitigation in the sysfs file `name`.

    Only the start of the line counts: its tail describes other things, such as SMT. l1tf and
    itlb_multihit are `on` even under mitigations=off, as no switch removes what they report.
    """
    line = normalise(text)
    if line.startswith("not affected"):
        return "not-affected"
    if line.startswith("mitigation"):
        # indirect_target_selection=vmexit does nothing, and calls that a mitigation.
        return "off" if _detail(line, "mitigation").startswith("vulnerable") else "on"
    if line.startswith(("vulnerable", "processor vulnerable")):
        paid = (_VERW_WITHOUT_MICROCODE, *_PAID_FOR_YET_VULNERABLE.get(name, ()))
        return "on" if _detail(line, "vulnerable").startswith(paid) else "off"
    return "unknown"


def describe(vulnerabilities: Mapping[str, str]) -> dict[str, Mitigation]:
    """Each sysfs file's state and line, in the order of their names."""
    lines = {name: printable(text).strip() for name, text in sorted(vulnerabilities.items())}
    return {name: Mitigation(state=classify(name, text), text=text) for name, text in lines.items()}


def _detail(line: str, first_word: str) -> str:
    return line.removeprefix(first_word).lstrip(":; ")
