"""Expected failures. Each carries the next step and the exit status it ends in."""

from typing import Literal

FaultKind = Literal[
    "panicked",
    "hung",
    "out-of-memory",
    "stopped",
    "misbehaved",
    "destroyed",
    "disk-full",
    "libvirt",
    "suspend",
]


class TwinbenchError(Exception):
    """A failure that is shown as its cause and a next step, never as a traceback."""

    exit_status = 1

    def __init__(self, message: str, hint: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint


class InputError(TwinbenchError):
    """A file, option or name that the operator gave is wrong."""

    exit_status = 2


class PlanError(InputError):
    """One key of a plan or a workload definition is wrong."""

    def __init__(self, source: str, key: str, problem: str, hint: str | None = None) -> None:
        super().__init__(f"{source}: {key}: {problem}" if key else f"{source}: {problem}", hint)
        self.source = source
        self.key = key
        self.problem = problem


class RefusedError(InputError):
    """The comparison would be meaningless, or this host cannot make it."""


class BuildError(TwinbenchError):
    """An image, a kernel or a disk could not be built."""


class FaultError(TwinbenchError):
    """It costs the round under way. If it `may_pass`, that round is worth another attempt."""

    kind: FaultKind

    def __init__(self, message: str, hint: str | None = None, may_pass: bool = True) -> None:
        super().__init__(message, hint)
        self.may_pass = may_pass


class HostError(FaultError):
    """libvirt cannot be reached, or refused a request."""

    kind = "libvirt"


class SuspendError(FaultError):
    """The host slept during a round."""

    kind = "suspend"


class MachineError(FaultError):
    """A guest did not boot, died or stopped answering."""

    def __init__(
        self,
        message: str,
        hint: str | None = None,
        kind: FaultKind = "stopped",
        guest: str = "",
        console: str = "",
    ) -> None:
        super().__init__(message, hint, may_pass=kind != "disk-full")
        self.kind = kind
        self.guest = guest  # its title
        self.console = console  # the last lines


class StoreError(TwinbenchError):
    """A run's file cannot be read or written."""
