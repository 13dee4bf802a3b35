"""How a guest that went down weighs on its comparisons."""

from collections.abc import Iterable, Mapping

from twinbench.stats.delta import Delta
from twinbench.store.records import DeltaKey, Fault


def charge_faults(
    stored: Mapping[DeltaKey, dict[int, Delta]], faults: Iterable[Fault]
) -> dict[DeltaKey, dict[int, Delta]]:
    """Each counts like a failed trial, or retrying would make its arm look sound."""
    deltas = dict(stored)
    for fault in faults:
        for key, rounds in deltas.items():
            if not fault.own or key.point != fault.point:
                continue
            number = max((each for each in rounds if each <= fault.round), default=min(rounds))
            delta = rounds[number]
            charged = delta._replace(
                control_failures=delta.control_failures + (key.control == fault.arm),
                arm_failures=delta.arm_failures + (key.arm == fault.arm),
            )
            deltas[key] = rounds | {number: charged}
    return deltas
