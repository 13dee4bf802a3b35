"""Expected failures. Each carries the next step and the exit status it ends in."""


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


class HypervisorError(TwinbenchError):
    """libvirt cannot be reached, or refused a request."""


class GuestError(TwinbenchError):
    """A guest did not boot, died or stopped answering."""


class StoreError(TwinbenchError):
    """A run's file cannot be read or written."""
