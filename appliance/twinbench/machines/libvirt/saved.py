"""A libvirt host as `doctor --save` described it."""

from twinbench.machines.libvirt.fitting import fit_plan
from twinbench.machines.libvirt.obstacles import find_obstacle
from twinbench.model.host import Survey
from twinbench.plan.model import Plan


class SavedHost:
    """It needs no libvirt, and can only be planned for."""

    find_obstacle = staticmethod(find_obstacle)
    fit = staticmethod(fit_plan)

    def __init__(self, survey: Survey) -> None:
        self._survey = survey

    def survey(self, plan: Plan | None = None) -> Survey:
        return self._survey
