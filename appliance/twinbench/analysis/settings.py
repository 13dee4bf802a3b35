"""What arms were asked to be, and in which keys two of them differ."""

from twinbench.plan.copies import describe_neighbours
from twinbench.plan.model import NOT_SETTINGS, Arm
from twinbench.plan.ssh_address import name_machine
from twinbench.plan.units import format_size

# Every arm has these filled in, so they say something only where arms differ.
_ALWAYS_SET = ("virt", "vcpus", "threads", "memory", "devices", "runtime")


def list_settings(arm: Arm) -> dict[str, str]:
    """Each key that is set, much as a plan writes it."""
    worded = {
        "cpu": arm.cpu.text,
        "memory": arm.memory and format_size(arm.memory),
        "hugepages": arm.hugepages and format_size(arm.hugepages),
        "neighbours": arm.neighbours and describe_neighbours(arm.neighbours),
        "sysctl": " ".join(f"{name}={value}" for name, value in arm.sysctl.items()),
        "env": " ".join(f"{name}={value}" for name, value in arm.env.items()),
    }
    settings = arm.model_dump(exclude=NOT_SETTINGS) | worded
    return {key: str(value) for key, value in settings.items() if value}


def differing_keys(one: Arm, other: Arm) -> list[str]:
    theirs = other.model_dump()
    ours = one.model_dump(exclude=NOT_SETTINGS)
    return [key for key, value in ours.items() if value != theirs[key]]


def chosen_settings(arm: Arm) -> dict[str, str]:
    plain = Arm(name="")
    usual = set(_ALWAYS_SET) - {
        x for x in ("devices", "runtime") if getattr(arm, x) != getattr(plain, x)
    }
    return {key: text for key, text in list_settings(arm).items() if key not in usual}


def name_with_settings(arm: Arm, other: Arm) -> str:
    """on (pti=on): its name, and what sets it apart, if that is short enough for a sentence."""
    own = {name: value for name, value in arm.env.items() if other.env.get(name) != value}
    settings = list_settings(arm.changed(env=own))
    if arm.machine != other.machine:
        # Each machine has a size of its own.
        settings = {key: text for key, text in settings.items() if key not in _ALWAYS_SET}
        settings |= {"machine": name_machine(arm.machine)} if arm.machine else {}
    apart = ", ".join(
        settings[key] if key in ("cmdline", "virt", "env", "sysctl") else f"{key} {settings[key]}"
        for key in differing_keys(arm, other)
        if key in settings
    )
    return f"'{arm.name}' ({apart})" if 0 < len(apart) <= 48 else f"'{arm.name}'"
