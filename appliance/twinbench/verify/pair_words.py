"""Two arms that are written differently must differ in something that acts."""

from collections.abc import Collection, Sequence

from twinbench.mitigations.observation import Observation
from twinbench.mitigations.switches import NAMES
from twinbench.mitigations.words import kernel_words, split_words
from twinbench.plan.host_settings import host_as_arm
from twinbench.plan.model import NOT_SETTINGS, Arm
from twinbench.verify.changes import differences
from twinbench.verify.ignored import find_ignored
from twinbench.verify.outcomes import Problem, against
from twinbench.verify.pair_linux import departures
from twinbench.verify.xen_options import OPTIONS, option_name, read_options

Seen = Sequence[Observation | None]  # the control's, then the arm's


def find_idle_difference(
    control: Arm, arm: Arm, guests: Seen = (None, None), hosts: Seen = (None, None)
) -> list[Problem]:
    """The words that do nothing, if the arms differ in no other way. Before or after a boot."""
    if any(a and b and differences(a, b) for a, b in (guests, hosts)):
        return []
    idle: list[list[Problem]] = []
    meanings = []
    for each, guest, host in zip((control, arm), guests, hosts, strict=True):
        in_guest = find_ignored(each, guest) + _unchanged_parameters(each, guests)
        beneath = host_as_arm(each)
        on_host = find_ignored(beneath, host) + _unchanged_parameters(beneath, hosts)
        idle.append(in_guest + on_host)
        acting = {
            "cmdline": _without(
                each.cmdline, {word.setting for word in in_guest + on_host * (each.virt == "metal")}
            ),
            "host_cmdline": _without(each.host_cmdline, {word.setting for word in on_host}),
        }
        meanings.append(_meaning(each.changed(**acting)))
    if meanings[0] != meanings[1] or _wording(control) == _wording(arm):
        return []
    shared = {word.setting for word in idle[0]} & {word.setting for word in idle[1]}
    if words := [word for word in dict.fromkeys(idle[0] + idle[1]) if word.setting not in shared]:
        return words
    if not all(guests):
        return []  # they may yet be seen to differ
    return [
        Problem(
            setting=against(" ".join(_wording(control)), " ".join(_wording(arm))),
            reason="These are two ways to write the same thing, and the guests do not differ.",
            fix="Make them differ or, to measure noise, write both arms identically.",
        )
    ]


def _unchanged_parameters(arm: Arm, guests: Seen) -> list[Problem]:
    first, second = (guest.parameters if guest else {} for guest in guests)
    return [
        Problem(
            setting=word.text,
            reason=f"In both arms the parameter reads '{first[word.name]}'.",
            fix="Give it a value other than its default.",
        )
        for word in split_words(arm.cmdline)
        if word.name in first and first[word.name] == second.get(word.name)
    ]


def _without(cmdline: str, texts: Collection[str]) -> str:
    return " ".join(word.text for word in split_words(cmdline) if word.text not in texts)


def _wording(arm: Arm) -> list[str]:
    words = split_words(f"{arm.host_cmdline} {arm.cmdline} {arm.xen_cmdline}")
    return sorted({word.bare for word in words})


def _linux_meaning(cmdline: str) -> tuple[object, ...]:
    """Order matters only among words of one name, and among those for user space."""
    words = kernel_words(cmdline)
    others = ((word.name, word.value) for word in words if word.name not in NAMES)
    for_user_space = split_words(cmdline)[len(words) + 1 :]
    return departures(cmdline), sorted(others, key=lambda word: word[0]), for_user_space


def _meaning(arm: Arm) -> tuple[object, ...]:
    """All that an arm asks for, whichever way its known switches are spelt."""
    return (
        arm.model_dump(exclude={*NOT_SETTINGS, "cmdline", "host_cmdline", "xen_cmdline"}),
        *map(_linux_meaning, (arm.cmdline, arm.host_cmdline)),
        read_options(arm.xen_cmdline),
        [word for word in split_words(arm.xen_cmdline) if option_name(word) not in OPTIONS],
    )
