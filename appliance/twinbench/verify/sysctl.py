"""Each sysctl must read as it was set, and arms that set one differently must differ in it."""

from collections.abc import Iterator

from twinbench.mitigations.observation import Observation
from twinbench.plan.model import Arm
from twinbench.verify.outcomes import ArmSeen, Checked, CheckResult, Problem, Unchecked, against


def check_sysctls(arm: Arm, seen: Observation) -> Iterator[CheckResult]:
    for name, value in arm.sysctl.items():
        setting, read = f"sysctl {name}={value}", seen.sysctl.get(name)
        if error := seen.sysctl_errors.get(name):
            yield Problem(
                setting=setting,
                reason=f"Linux {seen.kernel} refused it: {error}.",
                fix="Check its name and its value. If a module has it, load that in `setup`.",
            )
        elif read is None:  # some can only be written
            yield Unchecked(setting)
        elif _numbers(read)[: len(value.split())] == _numbers(value):  # a list may be set in part
            yield Checked(setting)
        else:
            yield Problem(
                setting=setting,
                reason=f"It reads '{read}' after it was set.",
                fix="Give a value that the kernel keeps, written as the kernel writes it.",
            )


def compare_sysctls(control: ArmSeen, arm: ArmSeen) -> Iterator[Problem]:
    """One that changes nothing is a problem only if the arms set no other that does."""
    ours, theirs = control.asked.sysctl, arm.asked.sysctl
    asked = [name for name in ours | theirs if ours.get(name) != theirs.get(name)]
    read = control.seen.sysctl
    if all(name in read and read[name] == arm.seen.sysctl.get(name) for name in asked):
        for name in asked:
            yield Problem(
                setting=f"sysctl {name}: {against(ours.get(name), theirs.get(name))}",
                reason=f"In both arms it reads '{read[name]}'.",
                fix="Give it a value other than its default.",
            )


def _numbers(text: str) -> list[int | str]:
    def read(word: str) -> int | str:
        try:
            return int(word, 0)
        except ValueError:
            return word

    return [read(word) for word in text.split()]
