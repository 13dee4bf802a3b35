"""The commands that take a plan: check, run and compare."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from twinbench.cli.completion import complete_key, complete_plan, complete_value, complete_workload
from twinbench.cli.consent import with_consent
from twinbench.cli.options import plan_options, typed_command, viewing_options
from twinbench.cli.output import build_progress, json_option, note, show, show_json
from twinbench.cli.words import WithValues, WithWorkloads, workload_choice
from twinbench.errors import HostError

if TYPE_CHECKING:
    from twinbench.model.requests import PlanFile
    from twinbench.service.chosen import Chosen

_IN_ITS_PLACE = "Measure these in the plan's arms, in place of its own workloads."

print_option = click.option(
    "--print-plan", is_flag=True, help="Print the plan, to save and edit; run nothing."
)


def _refuse_more(_context: object, _parameter: object, words: tuple[str, ...]) -> None:
    if words:
        raise click.UsageError(f"Give one plan. If '{words[0]}' is a workload, put -w before it.")


# A shell is offered the workloads after the first by way of an argument.
_more = click.argument(
    "more",
    nargs=-1,
    metavar="",
    expose_value=False,
    callback=_refuse_more,
    shell_complete=complete_workload,
)


@click.command(cls=WithWorkloads)
@click.argument("plan", shell_complete=complete_plan)
@_more
@workload_choice(_IN_ITS_PLACE)
@plan_options
@click.option(
    "--host",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Check it for the host that `doctor --save` described in this file.",
)
@print_option
@json_option
def check(plan: str, chosen: Chosen, host: Path | None, print_plan: bool, **options: Any) -> None:
    """Validate a plan, expand it and estimate its time, without booting anything."""
    from twinbench.model.requests import RunOptions
    from twinbench.service.plans import open_plan
    from twinbench.service.preview import describe_offers, format_offers
    from twinbench.service.proposing import propose_for_file, propose_run, refuse_down
    from twinbench.service.replacing import with_workloads

    plan_file = with_workloads(open_plan(plan), chosen)
    if print_plan:
        show_plan(plan_file, **options)
        return
    as_json, asked = options.pop("as_json"), RunOptions(**options)
    offers = propose_for_file(plan_file, asked, host) if host else propose_run(plan_file, asked)
    show_json(**describe_offers(offers)) if as_json else show(format_offers(offers))
    refuse_down(offers)


@click.command(cls=WithWorkloads)
@click.argument("plan", shell_complete=complete_plan)
@_more
@workload_choice(_IN_ITS_PLACE)
@print_option
@plan_options
@viewing_options
def run(plan: str, chosen: Chosen, print_plan: bool, **options: Any) -> None:
    """Run a plan: a file, or a name from `twinbench plans`.

    \b
    twinbench run pti
    twinbench run pv-vs-hvm -w bind postgres
    """
    from twinbench.service.plans import open_plan
    from twinbench.service.replacing import with_workloads

    (show_plan if print_plan else start_plan)(with_workloads(open_plan(plan), chosen), **options)


@click.command(cls=WithValues)
@click.argument("values", nargs=-1, metavar="A B [C]...", shell_complete=complete_value)
@click.option(
    "--vary",
    "keys",
    multiple=True,
    metavar="KEY",
    shell_complete=complete_key,
    help="The key of an arm that has these values, such as kernel, virt, vcpus, sysctl or env. "
    "Default: cmdline.",
)
@workload_choice("What to measure: names from `twinbench workloads`, or workloads' folders.")
@print_option
@plan_options
@viewing_options
def compare(
    values: tuple[str, ...], keys: tuple[str, ...], chosen: Chosen, print_plan: bool, **options: Any
) -> None:
    """Compare values of one setting, without a plan file.

    Each value is an arm, and the first is the control. "" stands for the default.

    \b
    twinbench compare "" mitigations=off -w syscall fork
    twinbench compare --vary kernel 6.1 6.12 -w redis
    twinbench compare --vary vcpus 1 2 4 -c 'sh job.sh'
    twinbench compare --vary sysctl vm.swappiness=1 vm.swappiness=60 -w postgres
    """
    from twinbench.plan.typed import DEFAULT_KEY
    from twinbench.service.comparing import plan_for_values

    if keys[1:]:
        raise click.UsageError(
            "Give --vary once. For more keys, start from --print-plan and add them to the arms."
        )
    plan_file = plan_for_values(keys[0] if keys else DEFAULT_KEY, values, chosen)
    (show_plan if print_plan else start_plan)(plan_file, **options)


def show_plan(plan_file: PlanFile, as_json: bool, **options: Any) -> None:
    from twinbench.service.printing import check_without_host, print_plan

    check_without_host(plan_file)
    text = print_plan(plan_file).text
    show_json(plan=text) if as_json else show(text.rstrip())
    if any(options.values()):
        note("A plan holds no options, such as --rounds. Give them to `twinbench run` again.")


def start_plan(plan_file: PlanFile, **options: Any) -> None:
    from twinbench.cli.following import follow, split_options
    from twinbench.service.proposing import propose_run
    from twinbench.service.starting import start_run

    asked, viewing = split_options(options)
    offers = propose_run(plan_file, asked)
    for name, _, answer in offers:
        about = f"{name}: " * (len(offers) > 1)
        if isinstance(answer, HostError):
            note(f"{about}{answer.message}\nThe others go on, and it can be resumed.")
        elif why := answer.host.why_emulated:
            guests = "guests will be emulated" if not answer.host.machines else "it is emulated"
            note(f"{about}NO HARDWARE VIRTUALIZATION: {guests}. {why}")

    def start(allowed: bool) -> list[Path]:
        with build_progress() as progress:
            given = asked._replace(allow_reboot=allowed)
            return start_run(offers, given, typed_command(), progress)

    follow(with_consent(start, asked.allow_reboot), viewing, started_here=True)
