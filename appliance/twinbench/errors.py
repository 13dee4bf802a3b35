"""Expected failures. Each carries the next step and the exit status it ends in."""

import contextlib
from collections.abc import Iterator, Sequence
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
    "ssh",
    "suspend",
]


class TwinbenchError(Exception):
    """A failure that is shown as its cause and a next step, never as a traceback."""

    exit_status = 1
    arm: str | None = None  # whose own fault it is
    public: "TwinbenchError | None" = None  # what a redacted report shows in its place

    def __init__(self, problem: str, hint: str | None = None, source: str = "") -> None:
        self.hint = hint
        self.detail = problem  # without its source, for where that is plain to see
        self.message = f"{source}: {problem}" if source else problem
        super().__init__(self.message)

    @classmethod
    @contextlib.contextmanager
    def explaining(cls, problem: str, hint: str) -> Iterator[None]:
        """Raises this in place of an OSError, with the system's reason after the `problem`."""
        try:
            yield
        except BrokenPipeError:
            raise  # its reader has had enough, which needs no message
        except OSError as error:
            raise cls(f"{problem}: {error.strerror}.", hint) from error


class InputError(TwinbenchError):
    """A file, option or name that the operator gave is wrong."""

    exit_status = 2


class PlanError(InputError):
    """One key of a plan or a workload definition is wrong."""

    def __init__(self, source: str, key: str, problem: str, hint: str | None = None) -> None:
        super().__init__(f"{key}: {problem}" if key else problem, hint, source)
        self.key = key
        self.problem = problem


class OptionError(InputError):
    """What was typed in place of a plan is wrong. `option` may have its value after a space."""

    def __init__(self, option: str, problem: str, hint: str | None = None) -> None:
        super().__init__(problem, hint, option)
        self.option = option


class RefusedError(InputError):
    """The comparison would be meaningless, or this host cannot make it."""


class ConsentError(RefusedError):
    """Nothing was started. Whoever can ask the operator does so, and tries again."""

    def __init__(self, machines: Sequence[str]) -> None:
        self.machines = ", ".join(machines)  # as a question names them
        super().__init__(
            f"This run reboots {self.machines} for each arm of each round.",
            "If that may be done, give --allow-reboot.",
        )


class BuildError(TwinbenchError):
    """An image, a kernel or a disk could not be built."""


class FaultError(TwinbenchError):
    """It costs the round under way. If it `may_pass`, that round is worth another attempt."""

    kind: FaultKind

    def __init__(self, message: str, hint: str | None = None, may_pass: bool = True) -> None:
        super().__init__(message, hint)
        self.may_pass = may_pass
        self.cause = message.rstrip(".")  # as its fault is stored


class HostError(FaultError):
    """A host's back end cannot be reached, or refused a request."""

    kind: FaultKind = "libvirt"


class SshError(HostError):
    """A machine cannot be reached by SSH, or could not do what it was asked."""

    kind = "ssh"


class SuspendError(FaultError):
    """The host slept during a round."""

    kind = "suspend"


class MachineError(FaultError):
    """A machine did not boot, died or stopped answering. `arm` is None for the driver."""

    def __init__(
        self, cause: str, hint: str, kind: FaultKind, arm: str | None, console: str
    ) -> None:
        super().__init__(f"{cause}. The end of its console:\n{console}", hint, kind != "disk-full")
        self.cause, self.kind, self.arm, self.console = cause, kind, arm, console


class StoreError(TwinbenchError):
    """A run's file cannot be read or written."""


class RunEnded(Exception):
    """Unwinds the round under way, which then does not count."""

    def __init__(self, state: Literal["stopped", "interrupted"]) -> None:
        self.state = state


class Rebooting(Exception):
    """The runner ends with its host's boot, and the round does not."""
