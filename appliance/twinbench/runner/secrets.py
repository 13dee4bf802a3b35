"""A plan's `secrets`: from the operator's environment to the guests, and to nowhere else."""

import os
import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from twinbench.errors import PlanError
from twinbench.plan.model import Frozen, Plan
from twinbench.store.records import EventKind, Trial
from twinbench.store.writer import RunWriter
from twinbench.text import printable

HIDDEN = "[secret]"
_MOST_CHARACTERS = 16384
_PIECE = 6  # characters in a row that give a secret away: a message may have cut it short


def read_secrets(plan: Plan) -> dict[str, str]:
    """A runner has the environment of the command that started or resumed it."""
    values = {name: os.environ.get(name, "") for name in plan.secrets}
    for name, value in values.items():
        if not value:
            hint = f"Export {name} in the shell that starts or resumes the run."
            raise PlanError(plan.source, "secrets", f"{name} is not set, or is empty", hint)
        if len(value) > _MOST_CHARACTERS:
            problem = f"{name} has more than {_MOST_CHARACTERS} characters"
            raise PlanError(plan.source, "secrets", problem, "Shorten it.")
    return values


class Hider:
    def __init__(self, secrets: Iterable[str]) -> None:
        forms = {form for secret in secrets for form in (secret, printable(secret))}
        self._pieces = {
            form[start : start + _PIECE]
            for form in filter(None, forms)
            for start in range(max(len(form) - _PIECE, 0) + 1)
        }
        self._lengths = set(map(len, self._pieces))

    def hide(self, text: str) -> str:
        covered = bytearray(len(text))
        for length in self._lengths:
            for start in range(len(text) - length + 1):
                if text[start : start + length] in self._pieces:
                    covered[start : start + length] = b"\1" * length
        shown = (text[slice(*span.span())] for span in re.finditer(b"\0+", covered))
        edges = covered[:1] == b"\1", covered[-1:] == b"\1"
        return HIDDEN.join([""] * edges[0] + list(shown) + [""] * edges[1])


class DiscreetWriter(RunWriter):
    """Hides the secrets in all text that a guest may have had a part in, as that is stored.

    Numbers are read from a trial's output before that, so a secret of digits changes none.
    """

    @cached_property
    def _hider(self) -> Hider:
        return Hider(os.environ.get(name, "") for name in self.spec.plan.secrets)

    def add_trial(self, attempt: int, trial: Trial) -> None:
        hide = self._hider.hide
        problem = trial.problem and hide(trial.problem)
        super().add_trial(attempt, trial._replace(problem=problem, output=hide(trial.output)))

    def set_console(self, attempt: int, guest: str, text: str) -> None:
        super().set_console(attempt, guest, self._hider.hide(text))

    def add_event(self, kind: EventKind, text: str) -> None:
        super().add_event(kind, self._hider.hide(text))

    def discard_unfinished(self, cause: str) -> None:
        super().discard_unfinished(self._hider.hide(cause))

    def update(self, **changes: Any) -> None:
        if failure := changes.get("failure"):
            changes["failure"] = self._hide_in(failure, "message")
        if faults := changes.get("faults"):
            changes["faults"] = tuple(self._hide_in(each, "cause", "console") for each in faults)
        super().update(**changes)

    def _hide_in(self, record: Frozen, *fields: str) -> Frozen:
        hidden = {field: self._hider.hide(getattr(record, field)) for field in fields}
        return record.model_copy(update=hidden)
