"""-w NAME..., in a command that has arguments of its own."""

import functools
from collections.abc import Callable
from itertools import islice
from typing import Any, cast

import click

from twinbench.cli.completion import AT_WORKLOADS, complete_workload
from twinbench.cli.options import Function
from twinbench.plan.units import quoted
from twinbench.text import list_words


class WithWorkloads(click.Command):
    """An option of click's takes one value. Here the words after -w NAME are workloads too."""

    fewest = 1  # arguments

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        known = (each for each in self.get_params(ctx) if isinstance(each, click.Option))
        options = {flag: each for each in known for flag in each.opts}
        given, arguments, late = list[str](), list[str](), list[str]()
        words, plain, key = iter(args), arguments, ""
        breaks = set[int]()  # how many arguments stood before each option
        lone_command = False  # the word before was -c's, and had no space
        for word in words:
            follows_command, lone_command = lone_command, False
            if word == "--":
                (arguments if len(arguments) < self.fewest else plain).extend(words)
            elif not _is_option(word, key):
                if follows_command and self.fewest > 1 and not ctx.resilient_parsing:
                    raise click.UsageError("Quote a command that has spaces, and put -c last.", ctx)
                plain.append(word)
            else:
                flag, _, attached = word.partition("=") if word[1] == "-" else (word[:2], "", "")
                takes_next = word in options and not options[word].is_flag
                value = list(islice(words, takes_next))
                if flag not in options or (takes_next and not value):
                    return super().parse_args(ctx, [word])  # which says what is wrong with it
                given += word, *value
                breaks.add(len(arguments))
                lone_command = options[flag].name == "commands" and " " not in "".join(value)
                if options[flag].name == "workloads":
                    plain = late
                elif options[flag].name == "keys":
                    plain, key = arguments, "".join(value) or attached
        ctx.meta[AT_WORKLOADS] = plain is late
        is_split = len(arguments) > self.fewest and any(0 < x < len(arguments) for x in breaks)
        if is_split and not ctx.resilient_parsing:  # or -c sleep 4 would add an arm
            shown = ["given"] if key.lower() in ("env", "setup") else map(quoted, arguments)
            problem = f"An option parts the words {list_words(shown)}."
            raise click.UsageError(f"{problem} Quote a command or a value that has spaces.", ctx)
        if late and len(arguments) < self.fewest and not ctx.resilient_parsing:
            if len(arguments) + len(late) > self.fewest:
                raise click.UsageError("Put -w last: all the words after it are workloads.", ctx)
            arguments, late = arguments + late, []
        more = (f"--workload={name}" for name in late)
        return super().parse_args(ctx, [*given, *more, "--", *arguments])


class WithValues(WithWorkloads):
    fewest = 2


def _is_option(word: str, key: str) -> bool:
    """A CPU without a feature is written -pcid, and a command line may begin with a lone --."""
    if word.startswith("--"):
        return not word.startswith("-- ")
    return word.startswith("-") and (len(word) == 2 or (len(word) > 2 and key.lower() != "cpu"))


def workload_choice(help: str) -> Callable[[Function], Function]:
    """These arrive as `chosen`."""

    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def with_chosen(
            workloads: tuple[str, ...],
            commands: tuple[str, ...],
            container: str | None,
            **others: Any,
        ) -> object:
            from twinbench.service.chosen import Chosen, split_names

            names = split_names(*workloads)
            if workloads and not names:
                raise click.UsageError("-w names no workload. `twinbench workloads` lists them.")
            return function(**others, chosen=Chosen(names, commands, container))

        names = click.option(
            *("-w", "--workload", "workloads"),
            multiple=True,
            metavar="NAME...",
            shell_complete=complete_workload,
            help=help,
        )
        commands = click.option(
            *("-c", "--command", "commands"),
            multiple=True,
            metavar="COMMAND",
            help="Time this shell command in each arm. Files that it names here are sent along.",
        )
        container = click.option("--container", metavar="REF", help="Run -c in this image.")
        return cast(Function, names(commands(container(with_chosen))))

    return decorate
