"""twinbench completion, and the names that a shell is offered."""

import re
from collections.abc import Iterable
from pathlib import Path

import click
from click.shell_completion import CompletionItem, get_completion_class

AT_WORKLOADS = "at workloads"  # in a context's `meta`: whether the next plain word follows -w


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"], case_sensitive=False))
def completion(shell: str) -> None:
    """Print the script that completes commands and names in a shell.

    \b
    bash, in ~/.bashrc:               eval "$(twinbench completion bash)"
    zsh, in ~/.zshrc after compinit:  eval "$(twinbench completion zsh)"
    fish, in config.fish:             twinbench completion fish | source
    """
    kind = get_completion_class(shell)
    assert kind
    root = click.get_current_context().find_root().command
    click.echo(kind(root, {}, "twinbench", "_TWINBENCH_COMPLETE").source())


def complete_plan(_context: object, _parameter: object, typed: str) -> list[CompletionItem]:
    from twinbench.service.plans import named_plans

    names = [*named_plans(), *sorted(path.name for path in Path().glob("*.toml"))]
    return _matching(names, typed) or [CompletionItem(typed, type="file")]


def complete_workload(_context: object, _parameter: object, typed: str) -> list[CompletionItem]:
    from twinbench.workloads.catalog import find_folders

    return _matching(find_folders(), typed)


def complete_key(_context: object, _parameter: object, typed: str) -> list[CompletionItem]:
    from twinbench.plan.typed import list_keys

    return _matching(list_keys(), typed)


def complete_value(context: click.Context, parameter: object, typed: str) -> list[CompletionItem]:
    from twinbench.plan.typed import list_choices, list_keys

    if context.meta.get(AT_WORKLOADS):
        return complete_workload(context, parameter, typed)
    [key, *_] = context.params.get("keys") or [""]
    choices = list_choices(key) if key in list_keys() else []
    return _matching(choices, typed) or [CompletionItem(typed, type="file")]


def complete_run(_context: object, _parameter: object, typed: str) -> list[CompletionItem]:
    """By the files' names alone, so that a key press opens no run."""
    from twinbench.store.catalog import run_files

    names = ["last", *(path.stem for path in run_files())]
    return _matching(names, typed) or [CompletionItem(typed, type="file")]


def _matching(names: Iterable[str], typed: str) -> list[CompletionItem]:
    """bash would insert a name unquoted, so an odd one is left to the shell's own file names."""
    plain = (name for name in names if re.fullmatch(r"[\w.+=-]+", name))
    return [CompletionItem(name) for name in plain if name.startswith(typed)]
