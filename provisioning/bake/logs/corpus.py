"""One seeded day of a web shop's log, and the users who appear in it.

Searches name a host, an action, a session or a level, so no other word may equal one of those.
"""

import random
from datetime import datetime, timedelta
from typing import NamedTuple

HOSTS = [f"web{number:02}" for number in range(20)]
ACTIONS = ["view", "search", "cart", "checkout"]
STATUSES = {200: 85, 302: 5, 404: 6, 500: 3, 503: 1}
DEPARTMENTS = ["design", "finance", "legal", "research", "sales", "shipping", "support"]
EVENTS_PER_USER = 5
EVENTS_PER_SESSION = 5

_PAGES = [f"/aisle{number}" for number in range(40)]
_NOTES = ["cache warm", "cache cold", "stock reserved", "price changed", "coupon applied"]
_MIDNIGHT = datetime(2018, 1, 4)
_DAY = timedelta(days=1)


class Event(NamedTuple):
    id: int
    time: str
    host: str
    user: str
    session: str
    action: str
    page: str
    status: int
    size: int
    ms: int
    note: str

    @property
    def level(self) -> str:
        return "error" if self.status >= 500 else "info"

    @property
    def line(self) -> str:
        """In the syslog format of RFC 5424, so that rsyslog parses it as it would any other."""
        return (
            f"<134>1 {self.time} {self.host} shop - - - id={self.id} level={self.level} "
            f"user={self.user} session={self.session} action={self.action} page={self.page} "
            f"status={self.status} bytes={self.size} ms={self.ms} {self.note}\n"
        )


def make_users(rng: random.Random, events: int) -> dict[str, str]:
    """Each user's department."""
    count = events // EVENTS_PER_USER
    return {f"u{number:07}": rng.choice(DEPARTMENTS) for number in range(count)}


def make_events(rng: random.Random, count: int, users: list[str]) -> list[Event]:
    # Equal shares make each search of a kind equal work, however many of them fit in a trial.
    def deal(values: list[str]) -> list[str]:
        dealt = [values[number % len(values)] for number in range(count)]
        rng.shuffle(dealt)
        return dealt

    hosts, actions = deal(HOSTS), deal(ACTIONS)
    sessions = deal([f"s{number:07}" for number in range(count // EVENTS_PER_SESSION)])
    statuses = rng.choices(list(STATUSES), list(STATUSES.values()), k=count)
    return [
        Event(
            id=number,
            time=(_MIDNIGHT + _DAY * number / count).isoformat(timespec="milliseconds") + "Z",
            host=hosts[number],
            user=rng.choice(users),
            session=sessions[number],
            action=actions[number],
            page=rng.choice(_PAGES),
            status=statuses[number],
            size=rng.randint(200, 90_000),
            ms=1 + int(rng.expovariate(1 / 40)),
            note=rng.choice(_NOTES),
        )
        for number in range(count)
    ]
