"""An order to a run on each of its hosts. To one that has ended, it may start a runner."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from textual.screen import Screen

from twinbench.analysis.result import Result
from twinbench.errors import ConsentError, TwinbenchError
from twinbench.model.requests import Order
from twinbench.service.group import blame_hosts
from twinbench.service.steering import applies_to, steer
from twinbench_tui.dialogs.consent import DECLINED, with_consent
from twinbench_tui.tasks import complain, tell


def send_order(
    screen: Screen[None],
    results: Sequence[Result],
    order: Order,
    refused: Callable[[], object] = lambda: None,
) -> None:
    """Each host is steered apart, so that leave to reboot one is never leave for another."""

    def send(run_file: Path, allowed: bool) -> object:
        return steer([run_file], order._replace(allow_reboot=allowed))

    def ended(answers: Mapping[str, object]) -> None:
        errors = {name: x for name, x in answers.items() if isinstance(x, TwinbenchError)}
        declined = {name: x for name, x in errors.items() if isinstance(x, ConsentError)}
        if errors:
            refused()
        if declined:
            tell(screen, DECLINED.format(ConsentError([x.machines for x in declined.values()])))
        if failed := {name: x for name, x in errors.items() if name not in declined}:
            complain(screen, blame_hosts(failed, len(results)))

    due = [each for each in results if len(results) == 1 or applies_to(order, each.status)]
    with_consent(screen, {each.spec.host_name: partial(send, each.file) for each in due}, ended)
