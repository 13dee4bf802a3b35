"""The Linux switches whose effect can be seen from inside, and where to look for it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from twinbench.mitigations.observation import Observation
from twinbench.mitigations.states import State, classify
from twinbench.mitigations.words import Word, split_words


@dataclass(frozen=True)
class Switch:
    name: str
    file: str = ""  # the sysfs file that shows it
    # Each value but `off` and `auto`, with a pattern for what the file then says.
    shows: Mapping[str, str] = field(default_factory=dict)
    plain: tuple[str, ...] = ("off",)  # `off` and `auto`, as far as it has them
    part: str = ".+"  # the part of the line that is this switch's, where several share one
    since: str = ""  # the first mainline kernel with it; stable series get it later
    needs: str = ""  # what the CPU must offer for it to be turned on

    @property
    def values(self) -> tuple[str, ...]:
        return (*self.plain, *self.shows)

    def read(self, seen: Observation) -> str:
        return ", ".join(re.findall(self.part, seen.vulnerabilities.get(self.file, "").strip()))

    def state(self, seen: Observation) -> State:
        """The state of what this switch governs, which can be less than its file reports."""
        reading = self.read(seen)
        if reading.startswith(("Mitigation: TSX disabled", "Mitigation: SMT disabled")):
            return "not-affected"
        if self.name == "spectre_v2_user":
            return "on" if re.search("IBPB: (?!disabled)|STIBP: (forced|cond)", reading) else "off"
        if self.name == "spectre_bhi" and reading:
            reading = reading.removeprefix("BHI: ")
            if reading == "Retpoline":  # Spectre v2's retpolines cover it at no further cost
                return "off"
            state = classify(self.file, reading)
            return "on" if state == "unknown" else state
        if self.name == "l1tf" and "VMX: " in reading:
            return "on" if "cache flushes" in reading else "off"
        return classify(self.file, reading)


_OFF_AUTO = ("off", "auto")
_CLEARS = dict.fromkeys(("full", "full,nosmt"), "Clear CPU buffers|TSX disabled")
_LFENCE = r"^\w+: (LFENCE|Full AMD retpoline)"
_RETPOLINE = r"^Mitigation: (Retpolines|Full (generic )?retpoline)"

_SWITCHES = (
    Switch("mitigations", shows={"auto,nosmt": ""}, plain=_OFF_AUTO),
    Switch("pti", "meltdown", {"on": "PTI"}, _OFF_AUTO),
    Switch("nospectre_v1", "spectre_v1", plain=()),
    Switch(
        "spectre_v2",
        "spectre_v2",
        {
            "on": "^Mitigation|^Vulnerable: eIBRS",
            "retpoline": f"{_RETPOLINE}|{_LFENCE}",
            "retpoline,generic": _RETPOLINE,
            "retpoline,lfence": _LFENCE,
            "retpoline,amd": _LFENCE,
            "eibrs": r"Enhanced (/ Automatic )?IBRS(?! \+)|: eIBRS with",
            "eibrs,retpoline": r"IBRS \+ Retpolines",
            "eibrs,lfence": r"IBRS ?\+ ?LFENCE",
            "ibrs": "^Mitigation: IBRS",
        },
        _OFF_AUTO,
        part=r"^.+?(?=[;,] BHI|$)",
        needs="IBRS (spec-ctrl) for ibrs, and enhanced IBRS (ibrs-all) for eibrs",
    ),
    Switch(
        "spectre_v2_user",
        "spectre_v2",
        dict.fromkeys(("on", "prctl,ibpb", "seccomp,ibpb"), "IBPB: always-on")
        | dict.fromkeys(("prctl", "seccomp"), "IBPB: conditional"),
        _OFF_AUTO,
        part=r"(?:IBPB|STIBP): [\w-]+",
        since="4.20",
        needs="IBPB (spec-ctrl or ibpb)",
    ),
    Switch(
        "spectre_bhi",
        "spectre_v2",
        {"on": "BHI: (?!Vulnerable|Not affected)", "vmexit": "KVM: SW loop|BHI_DIS_S|Retpoline"},
        part="BHI: .+",
        since="6.9",
    ),
    Switch(
        "spec_store_bypass_disable",
        "spec_store_bypass",
        {"on": "disabled$", "prctl": "prctl$", "seccomp": "seccomp$"},
        _OFF_AUTO,
        since="4.17",
        needs="SSBD (ssbd, amd-ssbd or virt-ssbd)",
    ),
    Switch(
        "l1tf",
        "l1tf",
        dict.fromkeys(("flush", "flush,nosmt", "flush,nowarn"), "conditional cache|not necessary")
        | dict.fromkeys(("full", "full,force"), "VMX: cache flushes|not necessary"),
        since="4.19",
    ),
    Switch("mds", "mds", _CLEARS, since="5.2"),
    Switch("tsx_async_abort", "tsx_async_abort", _CLEARS, since="5.4"),
    Switch("mmio_stale_data", "mmio_stale_data", _CLEARS, since="5.19"),
    Switch(
        "reg_file_data_sampling",
        "reg_file_data_sampling",
        {"on": "^Mitigation"},
        since="6.9",
        needs="the microcode that clears registers (rfds-clear)",
    ),
    Switch(
        "retbleed",
        "retbleed",
        {"unret": "untrained return thunk", "ibpb": "IBPB", "stuff": "Stuffing"}
        | {"nosmt": "", "force": "^(?!Not affected)"},
        _OFF_AUTO,
        since="5.19",
        needs="IBPB for ibpb; stuff takes an Intel CPU, retpolines and Linux 6.2",
    ),
    Switch(
        "spec_rstack_overflow",
        "spec_rstack_overflow",
        {
            "microcode": "(?i): microcode",
            "safe-ret": "(?i): safe RET",
            "ibpb": "IBPB$",
            "ibpb-vmexit": "VMEXIT|Reduced Speculation",
        },
        since="6.5",
        needs="the microcode that extends IBPB (ibpb-brtype)",
    ),
    Switch("srbds", "srbds", since="5.8"),
    Switch("gather_data_sampling", "gather_data_sampling", {"force": "^Mitigation"}, since="6.5"),
    Switch(
        "indirect_target_selection",
        "indirect_target_selection",
        {"on": "thunks|Stuffing", "force": "thunks|Stuffing"}
        | {"vmexit": "^Mitigation", "stuff": "Stuffing"},
        since="6.15",
    ),
    Switch(
        "tsa",
        "tsa",
        {"on": "Clear CPU buffers(?!:)", "user": "user/kernel", "vm": "buffers: VM"},
        since="6.16",
        needs="the microcode that clears buffers (verw-clear)",
    ),
    Switch(
        "vmscape",
        "vmscape",
        dict.fromkeys(("ibpb", "force"), "^Mitigation"),
        since="6.17",
        needs="IBPB (spec-ctrl or ibpb)",
    ),
    Switch("nopcid", plain=()),
    Switch("noinvpcid", plain=()),
    Switch("nosmt", shows={"force": ""}, plain=()),
)
SWITCHES = {switch.name: switch for switch in _SWITCHES}

# Older ways to write `NAME=off`.
OFF_ALIASES = {
    "nopti": "pti",
    "nospectre_v2": "spectre_v2",
    "nospec_store_bypass_disable": "spec_store_bypass_disable",
}
NAMES = (*SWITCHES, *OFF_ALIASES)

# One instruction, VERW, serves all four, so any one of them keeps the others on.
VERW = ("mds", "tsx_async_abort", "mmio_stale_data", "reg_file_data_sampling")
HIDES_FLAG = {"nopcid": "pcid", "noinvpcid": "invpcid"}
ATTACK_VECTORS = ("user_kernel", "user_user", "guest_host", "guest_guest", "cross_thread")


@dataclass(frozen=True)
class Request:
    """A known switch as one arm sets it. A bare `no...` word has the value `off`."""

    switch: Switch
    value: str
    text: str  # as written

    @property
    def options(self) -> list[str]:
        return self.value.split(",")


def read_request(word: Word) -> Request | None:
    switch = SWITCHES.get(OFF_ALIASES.get(word.name, word.name))
    if switch is None:
        return None
    bare = "off" if word.name.startswith("no") else ""
    return Request(switch, bare if word.value is None else word.value, word.text)


def read_requests(cmdline: str) -> dict[str, Request]:
    """The known switches on a command line, by name. The last of each counts."""
    requests = filter(None, map(read_request, split_words(cmdline)))
    return {request.switch.name: request for request in requests}


def isolates(seen: Observation) -> bool:
    """sysfs says `Not affected` even while forced isolation runs, so the flag decides."""
    return "pti" in seen.cpu_flags or "Mitigation: PTI" in seen.vulnerabilities.get("meltdown", "")
