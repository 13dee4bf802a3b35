"""Guests that go down in one arm and not in another: a result, and no accident."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from twinbench.model.spec import Spec
from twinbench.model.status import Fault
from twinbench.stats.doubts import lopsided
from twinbench.text import plural


class FailingArm(NamedTuple):
    arm: str
    failures: int
    text: str


def find_crashing_arms(spec: Spec, faults: Sequence[Fault]) -> list[str]:
    """Those that go down more than a control that they are compared with."""
    counts = Counter(fault.arm for fault in faults if fault.own)
    pairs = (pair for pair in spec.plan.comparisons if counts[pair.arm] > counts[pair.control])
    return list(dict.fromkeys(x.arm for x in pairs if lopsided(counts[x.arm], counts[x.control])))


def find_failing_arms(spec: Spec, faults: Sequence[Fault]) -> list[FailingArm]:
    by_arm = {
        arm.name: [fault for fault in faults if fault.own and fault.arm == arm.name]
        for arm in spec.plan.arms
    }
    found, who = [], "its guest" if spec.host and not spec.on_machines else "it"
    for name, own in by_arm.items():
        sounder = [
            f"{len(theirs) or 'none'} in arm {other}"
            for other, theirs in by_arm.items()
            if len(theirs) < len(own) and lopsided(len(theirs), len(own))
        ]
        if sounder:
            kinds = Counter(fault.kind.replace("-", " ") for fault in own)
            counts = ", ".join(f"{count} {kind}" for kind, count in kinds.items())
            where = "" if own[-1].point is None else f", in {spec.points[own[-1].point].label}"
            text = (
                f"Failures fall on arm {name}: {who} went down {plural(len(own), 'time')} "
                f"({counts}), against {', '.join(sounder)}. The last{where}: {own[-1].cause}."
            )
            found.append(FailingArm(name, len(own), text))
    return found
