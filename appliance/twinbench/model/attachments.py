"""What is too large for a boot's or a trial's own record, and is read only when it is wanted."""

from typing import Literal, NamedTuple

from twinbench.plan.model import Frozen


class ArmSettings(Frozen):
    """Of an arm's first boot in a run."""

    sysctls: dict[str, str] = {}
    tunables: dict[str, str] = {}  # in sysfs
    config: dict[str, str] = {}  # empty if unknown, or if all arms have one kernel
    software: dict[str, str] = {}  # package -> version, where that is not the guest image's


class Profile(Frozen):
    """One point's trials in one boot of an arm."""

    stacks: dict[str, int]  # program;outermost;...;innermost -> samples
    period: float  # the CPU seconds that a sample stands for
    work: float  # how many of `per` were done
    per: Literal["operation", "trial"]
    counters: dict[str, float] = {}  # for each of `per`, from a trial without sampling


class Subject(NamedTuple):
    """A comparison at one point."""

    point: int
    control: str
    arm: str


ProfilePair = tuple[Profile, Profile]  # the control's and the arm's, of one round
