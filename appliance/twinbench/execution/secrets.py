"""Keeps a plan's `secrets` out of the run's file."""

import os
from collections import Counter
from functools import cached_property
from typing import Any

from twinbench.model.attachments import ArmSettings, Profile
from twinbench.model.records import EventKind, Trial
from twinbench.plan.echoes import Echoes, Wanted, find_parts, find_passwords
from twinbench.plan.model import Frozen
from twinbench.store.writer import RunWriter

HIDDEN = "<secret>"


class SecretHidingWriter(RunWriter):
    """Hides the secrets in all text that a guest may have had a part in, as that is stored.

    Numbers are read from a trial's output before that, so a secret of digits changes none.
    """

    @cached_property
    def _hider(self) -> Echoes:
        values = [os.environ.get(name, "") for name in self.spec.plan.secrets]
        parts = [part for each in values for part in (*find_parts(each), *find_passwords(each))]
        return Echoes((Wanted(text, HIDDEN) for text in (*values, *parts)), cut=True, inside=True)

    def add_trial(self, attempt: int, trial: Trial) -> None:
        hide = self._hider.hide
        problem = trial.problem and hide(trial.problem)
        super().add_trial(attempt, trial._replace(problem=problem, output=hide(trial.output)))

    def add_settings(self, attempt: int, arm: str, settings: ArmSettings) -> None:
        """An arm's setup may have written one into a sysctl."""
        sysctls = {name: self._hider.hide(value) for name, value in settings.sysctls.items()}
        super().add_settings(attempt, arm, settings.changed(sysctls=sysctls))

    def add_profile(self, attempt: int, point: int, arm: str, profile: Profile) -> None:
        stacks: Counter[str] = Counter()
        for stack, samples in profile.stacks.items():
            program, _, frames = stack.partition(";")
            stacks[f"{self._hider.hide(program)};{frames}"] += samples
        super().add_profile(attempt, point, arm, profile.changed(stacks=stacks))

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
        return record.changed(**hidden)
