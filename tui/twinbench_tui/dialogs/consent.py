"""The one way in which the TUI starts a runner, since that may reboot someone's machine."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from textual.screen import Screen

from twinbench.errors import ConsentError, TwinbenchError
from twinbench.service.group import at_once
from twinbench_tui.dialogs.confirm import Confirm
from twinbench_tui.tasks import in_background

Started = TypeVar("Started")
Owner = TypeVar("Owner")

DECLINED = "Not started, since it would reboot {0.machines}."


def with_consent(
    screen: Screen[Owner],
    starts: Mapping[str, Callable[[bool], Started]],
    ended: Callable[[dict[str, Started | TwinbenchError]], object],
) -> None:
    """Each of `starts` is told whether it may reboot, and at first none may.

    One question names the machines of those that refuse, and a yes goes to those alone.
    After a no, their answers are still ConsentErrors.
    """
    answers: dict[str, Started | TwinbenchError] = {}

    def attempt(names: list[str], allowed: bool) -> None:
        def answered(found: list[Started | TwinbenchError]) -> None:
            answers.update(zip(names, found, strict=True))
            refused = {name: x for name, x in answers.items() if isinstance(x, ConsentError)}
            # Over another screen, the question could take a key that was meant for that.
            if refused and not allowed and screen.is_active:
                ask(refused)
            else:
                ended(answers)

        in_background(
            screen,
            lambda: at_once(lambda name: starts[name](allowed), names),
            answered,
            lambda error: answered([error] * len(names)),
            whole_host=True,
        )

    def ask(refused: Mapping[str, ConsentError]) -> None:
        def decided(yes: bool | None) -> None:
            if yes:
                attempt(list(refused), True)
            else:
                ended(answers)

        whole = ConsentError(list(dict.fromkeys(each.machines for each in refused.values())))
        consequence = f"{whole.message} Whatever else runs there is interrupted."
        screen.app.push_screen(Confirm(f"Reboot {whole.machines}?", consequence), decided)

    attempt(list(starts), False)
