"""The `twinbench` command. Commands import what they need when they run, to keep --help quick."""

import contextlib
import gc
import importlib
import io
import os
import signal
import sys
from typing import NoReturn

import click

from twinbench import __version__
from twinbench.cli import steering
from twinbench.cli.suggesting import CarefulGroup
from twinbench.errors import TwinbenchError
from twinbench.text import printable

# These define the commands.
_MODULES = (
    *("appliance", "billing", "building", "calibrating", "cleaning", "completion", "copying"),
    *("host", "importing", "listing", "parsing", "queueing", "replaying", "reporting", "running"),
    *("steering", "explaining", "bisecting", "history"),
)


@click.group(
    cls=CarefulGroup,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="twinbench")
@click.pass_context
def twinbench(context: click.Context) -> None:
    """Measure what a kernel setting, a kernel or a virtualization type costs.

    With no command, opens the TUI, which leads from a plan to a report.

    \b
    Start with:
      twinbench doctor
      twinbench run pti
      twinbench compare mitigations=off mitigations=auto -w syscall
      twinbench compare --vary kernel 6.1 6.12 -w redis
    """
    if context.invoked_subcommand is None:
        steering.open_home(context)


for name in _MODULES:
    defined = vars(importlib.import_module(f"twinbench.cli.{name}")).values()
    commands = [each for each in defined if isinstance(each, click.Command)]
    nested = [sub for each in commands for sub in getattr(each, "commands", {}).values()]
    twinbench.commands.update({str(each.name): each for each in commands if each not in nested})

# Modules and a run's deltas are never garbage, and searching them took a sixth of a start.
gc.freeze()
gc.set_threshold(20_000)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    # As an exception, so that a build's clean-up runs.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, _hang_up)
    try:
        _run_command()
    except TwinbenchError as error:
        _fail(error)
    except BrokenPipeError:
        _end_silently(1)
    except OSError as error:
        _fail(_explain(error))


def _run_command() -> None:
    try:
        twinbench(prog_name="twinbench")
    finally:
        if sys.stdout:  # or Python would meet a full disk as it ends, with its own message
            sys.stdout.flush()


def _explain(error: OSError) -> TwinbenchError:
    """Whatever no command has explained better."""
    reason = error.strerror or error
    if error.filename:
        return TwinbenchError(
            f"Cannot use {error.filename}: {reason}.",
            "Check its folder's permissions and free space. "
            "TWINBENCH_HOME and TWINBENCH_CACHE say where runs and images are kept.",
        )
    return TwinbenchError(
        f"Cannot read or write: {reason}.",
        "Check where the output goes, and the free space there and in twinbench's home and cache.",
    )


def _fail(error: TwinbenchError) -> NoReturn:
    with contextlib.suppress(OSError):
        click.echo(printable(f"Error: {error.message}\n{error.hint or ''}".strip()), err=True)
    _end_silently(error.exit_status)


def _end_silently(status: int) -> NoReturn:
    """Python would try once more to write what is left over, and change the status if it failed."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(status)


def _hang_up(*_: object) -> None:
    """Not an interrupt: a run that this command was following goes on without its terminal."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(nowhere, stream.fileno())
    sys.exit(1)
