"""Where a point's commands run in a guest, and the variables that they see."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from twinbench.host.secrets import read_secrets
from twinbench.machines.protocols import Lab
from twinbench.model.spec import Spec
from twinbench.workloads.definition import Part, variable
from twinbench.workloads.params import as_plain
from twinbench.workloads.points import Point
from twinbench.workloads.ramps import find_rates


@dataclass(frozen=True)
class Environment:
    spec: Spec
    lab: Lab
    point: Point
    saturation: Mapping[str, float] = field(default_factory=dict)
    piloted: Mapping[str, float] = field(default_factory=dict)
    copy: tuple[int, int] = (0, 1)  # which of how many

    def split(self, arm: str) -> list["Environment"]:
        """One for each of the arm's copies."""
        labs = self.lab.copies_of(arm)
        return [replace(self, lab=lab, copy=(at, len(labs))) for at, lab in enumerate(labs)]

    @property
    def folder(self) -> str:
        return f"workloads/{self.point.folder}"

    def container(self, part: Part, arm: str) -> dict[str, str | None] | None:
        """As the agent takes it. None where that part is a plain command."""
        definition, built = self.point.definition, self.spec.built
        runtime = self.spec.plan.arm(arm).runtime if part in definition.under_runtime else "none"
        named = definition.containers.get(part)
        labels = (x.label for x in (built.containers if built else ()) if x.reference == named)
        return (
            {"image": next(labels, None), "runtime": runtime}
            if named or runtime != "none"
            else None
        )

    def in_arm(self, arm: str) -> dict[str, str]:
        return self.spec.plan.arm(arm).env | self.in_driver(arm)

    def in_driver(self, arm: str) -> dict[str, str]:
        """Without the arm's own variables, which must not change the driver."""
        point = self.point
        own, driver = self.lab.addresses.get(arm, ("127.0.0.1", "127.0.0.1"))
        scratch = self.lab.direct_scratch if point.definition.disk else self.lab.scratch
        (at, copies), rates = self.copy, find_rates(point, self.saturation)
        return point.env | {
            **read_secrets(self.spec.plan),
            **{name: str(rate and max((rate + at) // copies, 1)) for name, rate in rates.items()},
            **{variable(name): as_plain(value) for name, value in self.piloted.items()},
            "TB_SECONDS": f"{point.sizing.seconds:g}",
            "TB_ARM_ADDRESS": own,
            # The largest arm's, so that a load which is sized by it is the same for all.
            "TB_ARM_VCPUS": str(max(each.vcpus or 1 for each in self.spec.plan.arms)),
            "TB_DRIVER_ADDRESS": driver,
            "TB_SCRATCH": f"{scratch}/{point.folder}",
        }
