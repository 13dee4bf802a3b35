"""Switches that can change nothing for a workload, although the CPU may be affected."""

from typing import Literal, NamedTuple

from twinbench.mitigations.observation import Observation
from twinbench.mitigations.switches import SWITCHES, VERW


class Idle(NamedTuple):
    reason: str
    # `beneath`: the host does it, and this kernel cannot even switch it.
    # `for guests`: this kernel does it only for guests of its own.
    # `nowhere`: it would show in no arm, on the host or in a guest.
    paid: Literal["beneath", "for guests", "nowhere"]
    rests_on: str = ""  # the switch whose mitigation does the work


# By switch: what its file says while the kernel acts only around guests, and what it does then.
_AROUND_GUESTS = {
    "vmscape": (("Mitigation",), "flushes branch predictions only after it has run a guest"),
    "l1tf": (("Mitigation",), "flushes the L1 cache only on entering a guest"),
    "spec_rstack_overflow": (
        ("VMEXIT only", "Reduced Spec"),
        "defends returns only against a guest",
    ),
    "spectre_bhi": (("Vulnerable, KVM: SW",), "clears branch history only on leaving a guest"),
    "indirect_target_selection": (("KVM: Not affected",), "defends branches only against a guest"),
    "tsa": (("buffers: VM",), "clears buffers only when idle or entering a guest"),
}
_MICROCODE = "That mitigation is in the host's microcode, out of a guest's reach."
_HIDDEN = {
    "vmscape": "A guest lists VMScape as 'Not affected' on every CPU: only its host pays for it.",
    "gather_data_sampling": f"{_MICROCODE} KVM tells a guest 'Not affected' when the host pays.",
}


def why_idle(name: str, seen: Observation, runs_guests: bool = False) -> Idle | None:
    """Why what the switch `name` governs, as `seen` lists it, costs that kernel's work nothing.

    `runs_guests` is for a host that is measured through its guests.
    """
    reading = SWITCHES[name].read(seen)
    if "Dependent on hypervisor" in reading:
        return Idle(_MICROCODE, "beneath")
    if name in _HIDDEN and reading == "Not affected" and seen.virt != "metal":
        return Idle(_HIDDEN[name], "beneath")
    signs, does = _AROUND_GUESTS.get(name, ((), ""))
    if not runs_guests and any(sign in reading for sign in signs):
        return Idle(f"This kernel {does}, and it runs no guests of its own.", "for guests")
    if name == "vmscape" and reading.endswith("on VMEXIT"):
        amd = "VMEXIT" in SWITCHES["spec_rstack_overflow"].read(seen)
        other = "spec_rstack_overflow" if amd else "retbleed"
        reason = f"The barrier that {other} puts after each exit from a guest covers VMScape too."
        return Idle(reason, "nowhere", other)
    if name == "retbleed" and "Enhanced IBRS" in reading:
        reason = "Enhanced IBRS is on for Spectre v2 and covers Retbleed, so only the text changes."
        return Idle(reason, "nowhere", "spectre_v2")
    if name == "mmio_stale_data" and [x for x in VERW if SWITCHES[x].state(seen) == "on"] == [name]:
        return Idle(
            "On this CPU a kernel clears buffers only on entering a guest that has a device passed "
            "through, and at most when idle. twinbench's guests have no such device.",
            "nowhere",
        )
    if name == "nospectre_v1" and reading.startswith("Mitigation") and _needs_no_fences(seen):
        return Idle("This CPU needs no barriers on entering the kernel.", "nowhere")
    return None


def _needs_no_fences(seen: Observation) -> bool:
    """SMAP does their work, unless a process can set GS itself or Meltdown gets past SMAP."""
    immune = seen.vulnerabilities.get("meltdown") == "Not affected"
    return immune and "smap" in seen.cpu_flags and "fsgsbase" not in seen.cpu_flags
