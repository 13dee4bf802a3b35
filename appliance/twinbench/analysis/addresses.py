"""All by which a stranger could find a run's machines or log in to them, and text without it."""

import ipaddress
import re
from collections.abc import Iterator
from itertools import pairwise
from urllib.parse import unquote

from twinbench.model.host import HostFacts, MachineSetup
from twinbench.model.spec import Pending, Spec
from twinbench.plan.model import Plan
from twinbench.plan.ssh_address import SCHEME
from twinbench.text import split_cmdline

REDACTED = "redacted"
DRIVER = f"{REDACTED}-driver"

_OPTIONS = ("--connect", "--driver")
# These name nobody, and a report needs them in their usual sense.
_ORDINARY = {
    *("root", "user", "local", "localhost", "twinbench", "debian", "ubuntu", "linux", "kvm"),
    *("xen", "qemu", "host", "machine", "driver", "server", "client", "guest", "arm", "run"),
}
_ADDRESS = re.compile(
    r"(?:[\w+]+://)?(?P<login>(?:(?P<user>[^/?]*)@)?(?P<host>\[[^]]*]|[^:/?]*)(?P<port>:\d+)?)"
    r"[^?]*\??(?P<query>.*)",
    re.DOTALL,
)
# The last look-ahead spares a kernel's release, such as 5.15.167.4-microsoft.
_IPV4 = r"(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?!\w|\.\d|-[a-z])"
_IP = re.compile(rf"{_IPV4}|(?<![\w:])(?:[\da-f]{{0,4}}:){{2,7}}[\da-f]{{1,4}}(?![\w:])", re.I)


class Addresses:
    """`plan` has every arm. Several machines get a number each, so that they stay apart."""

    def __init__(self, spec: Spec, plan: Plan, facts: HostFacts) -> None:
        host = spec.host
        machines = host.machines if host else ()
        driver = host and host.driver
        arms = [arm.machine for arm in (*spec.plan.arms, *plan.arms) if arm.machine]
        # A plan's text may spell the path of a key otherwise than its run does.
        fitted = {arm.name: arm.machine for arm in spec.plan.arms}
        same = {x.machine: fitted.get(x.name) or x.machine for x in plan.arms if x.machine}
        uris = dict.fromkeys((*(x.uri for x in machines), *same.values()))
        self._aliases = {x: f"{REDACTED}-{n}" for n, x in enumerate(uris, 1) if len(uris) > 1}
        self._aliases |= {written: self.alias(uri) for written, uri in same.items()}
        found: list[tuple[str | None, str]] = []
        for machine in machines:
            found += ((text, self.alias(machine.uri)) for text in _of_machine(machine))
        found += ((text, self.alias(uri)) for uri in arms for text in _of_address(uri))
        found += ((text, DRIVER) for text in (_of_machine(driver) if driver else ()))
        found += ((text, REDACTED) for text in (*_of_run(spec), *_of_facts(facts)))
        names: dict[str, str] = {}
        for text, alias in found:
            if text and len(text) > 1 and text.lower() not in _ORDINARY:
                # Machines may share a user, a key or a host name.
                shared = names.setdefault(text.lower(), alias) != alias and alias != REDACTED
                names[text.lower()] = REDACTED if shared else names[text.lower()]
        self._names = names
        own = {word for arm in plan.arms for word in split_cmdline(arm.cmdline)}
        cmdlines = [x.facts.cmdline for x in (*machines, driver) if x and x.facts.cmdline]
        words = {word for line in cmdlines for word in split_cmdline(line) if "=" in word}
        self._name = _any_of(list(names))
        self._cmdline = _any_of([x for x in (*cmdlines, *words) if x not in own and "=" in x])

    @property
    def names(self) -> list[str]:
        return list(self._names)

    def alias(self, uri: str) -> str:
        return self._aliases.get(uri, REDACTED)

    def in_written(self, text: str) -> str:
        return self._name.sub(lambda match: self._names.get(match[0].lower(), REDACTED), text)

    def in_said(self, text: str) -> str:
        """ssh also gives the numbers behind a name, and those of hosts on the way."""
        return _IP.sub(_without_ip, self.in_written(self._cmdline.sub(REDACTED, text)))


def _any_of(texts: list[str]) -> re.Pattern[str]:
    """As whole words, the longest first."""
    choices = "|".join(map(re.escape, sorted(texts, key=len, reverse=True))) or "(?!)"
    return re.compile(rf"(?<![^\W_])(?:{choices})(?![^\W_])", re.IGNORECASE)


def _is_ip(text: str) -> bool:
    try:
        ipaddress.ip_address(text)
    except ValueError:
        return False
    return True


def _without_ip(match: re.Match[str]) -> str:
    return REDACTED if _is_ip(match[0]) else match[0]


def _of_run(spec: Spec) -> Iterator[str | None]:
    yield spec.host_name
    if isinstance(spec.origin, Pending):
        yield from (*_of_address(spec.origin.uri), *_of_address(spec.origin.driver or ""))
        yield (spec.origin.link or "").partition(":")[2]
    if host := spec.host:
        yield from (*_of_address(host.uri), *_of_host(host.hostname))
        yield from _of_facts(host.facts or HostFacts())
        if card := host.uplink:
            yield from (card.name, card.address and card.address.partition("/")[0])
    # As they were typed, and those of the other hosts that began with this one.
    for before, word in pairwise(spec.command):
        option, _, value = word.partition("=")
        if before in _OPTIONS or option in _OPTIONS:
            yield from _of_address(word if before in _OPTIONS else value)


def _of_machine(machine: MachineSetup) -> Iterator[str | None]:
    yield from (*_of_address(machine.uri), *_of_facts(machine.facts), machine.platform.folder)
    for card in filter(None, (*machine.platform.cards, machine.card)):
        yield from (card.name, card.address and card.address.partition("/")[0])


def _of_facts(facts: HostFacts) -> Iterator[str | None]:
    yield from (*_of_host(facts.hostname or ""), facts.uuid, facts.boot_id)


def _of_address(address: str) -> Iterator[str | None]:
    parts = _ADDRESS.fullmatch(address.strip())
    assert parts  # every part is optional
    login, host, query = parts["login"], parts["host"], parts["query"]
    yield from (login, host + (parts["port"] or ""), parts["user"], *_of_host(host.strip("[]")))
    if query and ("://" not in address or address.startswith(SCHEME)):
        yield from (f"{login}?{query}", unquote(f"{login}?{query}"))
    for name, _, value in (pair.partition("=") for pair in query.split("&")):
        if "/" in value or name in ("card", "keyfile", "known_hosts"):
            yield from (value, unquote(value))


def _of_host(name: str) -> Iterator[str]:
    yield name
    if not _is_ip(name):
        yield name.partition(".")[0]
