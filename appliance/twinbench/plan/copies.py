"""Arms of several guests: `copies` and `neighbours`, as a plan writes them."""

from collections.abc import Iterable

from twinbench.plan.model import Arm, Copies, Neighbours, WorkloadEntry
from twinbench.plan.schema import Mistake
from twinbench.plan.units import quoted

MAX_COPIES = 256


def read_copies(value: object) -> Copies:
    word = str(value).strip().lower()
    if word == "fill":
        return "fill"
    if word.isascii() and word.isdecimal() and len(word) < 9 and 1 <= int(word) <= MAX_COPIES:
        return int(word)
    hint = f'Write a whole number from 1 to {MAX_COPIES}, or "fill".'
    raise Mistake(f"{quoted(value)} is not a number of guests", hint)


def read_neighbours(value: object) -> Neighbours:
    """The workload's own keys are checked when it is expanded."""
    settings = dict(value) if isinstance(value, dict) else {"name": value}
    name = settings.pop("name", None)
    if name is None and isinstance(path := settings.get("path"), str):
        name = path.rstrip("/").rpartition("/")[2]
    if not isinstance(name, str) or not name.strip():
        hint = 'Write neighbours = "compute", or { name = "compute", copies = 3 }.'
        raise Mistake("neighbours need the name of one workload", hint)
    try:
        copies = read_copies(settings.pop("copies", "fill"))
    except Mistake as mistake:
        raise Mistake(str(mistake), mistake.hint, "copies") from None
    entry = WorkloadEntry(key="neighbours", name=name.strip(), settings=settings)
    return Neighbours(workload=entry, copies=copies)


def has_copies(arms: Iterable[Arm]) -> bool:
    """Also where it says `copies = 1`, which asks for the host's own figures."""
    return any(arm.copies for arm in arms)


def has_company(arm: Arm) -> bool:
    """Whether it may be more than one guest."""
    return arm.copies not in (None, 1) or arm.neighbours is not None


def fills_host(arm: Arm) -> bool:
    return "fill" in (arm.copies, arm.neighbours and arm.neighbours.copies)


def describe_neighbours(neighbours: Neighbours, count: int | None = None) -> str:
    """`count` is how many there are on one host."""
    entry = neighbours.workload
    params = (f"{name}={value}" for name, value in entry.settings.items())
    copies = count or neighbours.copies
    return " ".join((entry.name, *params, "to fill the host" if copies == "fill" else f"x{copies}"))
