"""A plan's `secrets`, from the operator's environment."""

import os
import re

from twinbench.errors import PlanError
from twinbench.plan.model import Plan

_MOST_CHARACTERS = 16384


def read_secrets(plan: Plan) -> dict[str, str]:
    """A runner has the environment of the command that started or resumed it."""
    values = {name: os.environ.get(name, "") for name in plan.secrets}
    for name, value in values.items():
        if not value:
            hint = f"Export {name} in the shell that starts or resumes the run."
            raise PlanError(plan.source, "secrets", f"{name} is not set, or is empty", hint)
        if len(value) > _MOST_CHARACTERS or re.search("[\ud800-\udfff]", value):
            problem = f"{name} is not UTF-8 text of up to {_MOST_CHARACTERS} characters"
            raise PlanError(plan.source, "secrets", problem, "Choose a value that is.")
    return values
