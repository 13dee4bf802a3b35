"""What a run hands itself across a planned reboot. Any other reboot finds no ticket."""

from pathlib import Path

from twinbench.files import write_durably
from twinbench.host.appliance import STATE, THIS_BOOT, at
from twinbench.model.records import Attempt
from twinbench.plan.model import Frozen

_NAME = "ticket.json"


class Ticket(Frozen):
    run_file: Path
    machine: str
    token: str
    attempt: Attempt


def leave_ticket(ticket: Ticket) -> None:
    write_durably(at(STATE, _NAME), ticket.model_dump_json())


def is_leaving() -> bool:
    return at(STATE, _NAME).exists()


def withdraw_ticket() -> None:
    at(STATE, _NAME).unlink(missing_ok=True)


def arrive() -> Ticket | None:
    """Once in each boot. The ticket moves into RAM, where a power cut ends it."""
    if not is_leaving():
        return None
    text = at(STATE, _NAME).read_text()
    at(THIS_BOOT, _NAME).write_text(text)
    withdraw_ticket()
    return Ticket.model_validate_json(text)


def use_ticket(run_file: Path) -> Ticket | None:
    """The one that this boot arrived with, if it is that run's. It can be used once."""
    path = at(THIS_BOOT, _NAME)
    ticket = Ticket.model_validate_json(path.read_text()) if path.exists() else None
    if not ticket or ticket.run_file != run_file:
        return None
    path.unlink()
    return ticket
