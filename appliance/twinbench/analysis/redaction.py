"""Results for strangers: no machine's address or command line, no folders, `env` or `setup`."""

import dataclasses
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar, cast

from twinbench.analysis.addresses import DRIVER, REDACTED, Addresses
from twinbench.analysis.aliases import Aliases
from twinbench.analysis.hiding import Hider, hide_in_point, list_arms
from twinbench.analysis.result import Result, make_result
from twinbench.errors import PlanError
from twinbench.model.host import HostSetup, MachineSetup
from twinbench.model.platform import NetworkCard
from twinbench.model.records import Boot, RunRecords, Trial
from twinbench.model.spec import Measured, Spec
from twinbench.model.status import Status
from twinbench.plan.hidden import Hidden
from twinbench.plan.model import Frozen, Plan
from twinbench.plan.reader import read_plan
from twinbench.plan.ssh_address import SCHEME, read_ssh_address
from twinbench.text import split_cmdline

T = TypeVar("T")

_URI_HOST = re.compile(r"(?<=://)[^/\s?]+(/[^\s?]*)?(\?\S*)?")
_CONTAINER = re.compile(r"""\bcontainer["']?\s*=\s*["']+([^"'\n]+)""")
# The kernel's own folders are the same everywhere, and messages need them.
_FOLDERS = re.compile(r"""(?<![\w/.~-])(?:~[\w-]*|\.\.?)?/(?!(?:dev|proc|sys)/)(?:[^\s/'"]+/)+""")


def redact(results: Sequence[Result]) -> list[Result]:
    plans = [_with_every_arm(result.hider.stored) for result in results]
    known = [
        Addresses(result.hider.stored, plan, result.host)
        for result, plan in zip(results, plans, strict=True)
    ]
    aliases = Aliases(plans, list({name for each in known for name in each.names}))
    return [
        _redact(result, _Redaction(result.hider.stored, plan, aliases, addresses))
        for result, plan, addresses in zip(results, plans, known, strict=True)
    ]


class _HiddenWithAddresses(Hidden):
    """Values go first, since one may hold an address and be secret for more than that."""

    def __init__(self, plan: Plan, addresses: Addresses) -> None:
        super().__init__(plan, everything=True)
        self._addresses = addresses

    def in_written(self, text: str) -> str:
        return self._addresses.in_written(super().in_written(text))

    def in_said(self, text: str) -> str:
        return self._addresses.in_said(super().in_said(text))

    def in_heading(self, text: str) -> str:
        return self._addresses.in_written(super().in_heading(text))


class _Redaction(Hider):
    def __init__(self, stored: Spec, plan: Plan, aliases: Aliases, addresses: Addresses) -> None:
        super().__init__(stored, _HiddenWithAddresses(plan, addresses))
        self._plan, self._aliases, self._addresses = plan, aliases, addresses
        values = [value for arm in plan.arms for value in arm.model_dump().values()]
        # Only these can be known to be one path although they hold spaces.
        folders = {
            f"{each.rstrip('/').rpartition('/')[0]}/"
            for each in (plan.source, *stored.command, *values)
            if isinstance(each, str) and re.fullmatch(r"~?/[^\n=]+/[^\s/]+/?", each)
        }
        folders |= set(map(self._hidden.in_written, folders))  # names are hidden before folders
        self._folders = sorted((each for each in folders if " " in each), key=len, reverse=True)
        # An image's registry and owner are as private as a file's folder.
        images = {x.reference for x in (stored.built.containers if stored.built else ())}
        images |= {x for point in stored.points for x in point.definition.containers.values()}
        images |= set(_CONTAINER.findall(stored.plan_text))
        images = {each.removeprefix("docker://") for each in images if "/" in each}
        self._images = sorted(images, key=len, reverse=True)

    def hide_in_file(self, file: Path) -> str:
        return file.name

    def without_places(self, value: T) -> T:
        return cast(T, _map_text(value, self._hide_places))

    def _hide_places(self, text: str) -> str:
        for image in self._images:
            text = text.replace(image, image.rpartition("/")[2])
        text = _URI_HOST.sub(lambda match: REDACTED + (match[1] or ""), text)
        for folder in self._folders:
            text = text.replace(folder, "")
        return _FOLDERS.sub("", text)

    def _keep_apart(self, spec: Spec) -> Callable[[str], str]:
        """Numbers the paths that differ only in their folders, or two points would become one."""
        values = [value for point in spec.points for value in point.params.values()]
        values += [value for arm in spec.plan.arms for _, value in arm]
        alike: defaultdict[str, list[str]] = defaultdict(list)
        for text in dict.fromkeys(each for each in values if isinstance(each, str)):
            alike[self._hide_places(text)].append(text)
        numbered = {
            text: f"{shown} ({number})"
            for shown, texts in alike.items()
            for number, text in enumerate(texts, 1)
            if len(texts) > 1 and text != shown
        }
        return lambda text: numbered.get(text, text)

    @cached_property
    def spec(self) -> Spec:
        spec, aliases = self._hide_in_spec(), self._aliases
        apart = self._keep_apart(spec)
        points = (hide_in_point(point, partial(_map_text, clean=apart)) for point in spec.points)
        arms = _map_text(spec.plan.arms, apart)
        origin = spec.origin
        if isinstance(origin, Measured):
            origin = origin.changed(host=self._hide_in_host(origin.host))
        member = spec.member and spec.member.changed(host=f"{REDACTED} {spec.id[-2:]}")
        spec = spec.changed(
            plan=aliases.in_plan(spec.plan.changed(arms=arms)),
            points=tuple(map(aliases.in_point, points)),
            origin=origin,
            member=member,
        )
        return self._with_schemes(self.without_places(spec))

    def _with_schemes(self, spec: Spec) -> Spec:
        """Until now they had none, or they would all have become the same address."""
        if not (host := spec.host):
            return spec
        arms = (x.changed(machine=x.machine and SCHEME + x.machine) for x in spec.plan.arms)
        machines = tuple(x.changed(uri=SCHEME + x.uri) for x in host.machines)
        host = host.changed(
            uri=machines[0].uri if machines else host.uri,
            machines=machines,
            driver=host.driver and host.driver.changed(uri=SCHEME + host.driver.uri),
        )
        plan = spec.plan.changed(arms=tuple(arms))
        return spec.changed(plan=plan, origin=spec.measured.changed(host=host))

    def _hide_address(self, uri: str) -> str:
        return self._addresses.alias(uri)

    def _hide_in_machine(self, machine: MachineSetup) -> MachineSetup:
        platform = machine.platform
        cards = tuple(map(_public_card, platform.cards))
        return machine.changed(
            uri=self._hide_address(machine.uri),
            facts=machine.facts.public,
            platform=platform.changed(folder=REDACTED, cards=cards),
            card=_public_card(machine.card),
        )

    def _hide_in_host(self, host: HostSetup) -> HostSetup:
        return self._hide_in(host, "why_emulated", "storage").changed(
            hostname=REDACTED,
            facts=host.facts and host.facts.public,
            driver=host.driver and host.driver.changed(uri=DRIVER),
            uplink=_public_card(host.uplink),
        )

    def _hide_in_boot(self, boot: Boot) -> Boot:
        """An arm without a guest boots with its machine's own command line."""
        arm = next((arm for arm in self.stored.plan.arms if arm.name == boot.arm), None)
        if arm and arm.virt in ("machine", "metal"):
            asked, seen = split_cmdline(arm.cmdline), boot.observation
            cmdline = " ".join(word for word in split_cmdline(seen.cmdline) if word in asked)
            seen = seen.changed(cmdline=cmdline, kernel_log="")
            boot = boot.changed(observation=seen, host_facts=boot.host_facts.public)
        boot = super()._hide_in_boot(boot)
        checks = boot.verification
        said = {x: tuple(map(self.hide_in_text, getattr(checks, x))) for x in ("caveats", "forced")}
        return boot.changed(verification=checks.changed(**said))

    def hide_in_text(self, text: str) -> str:
        return self.without_places(super().hide_in_text(self._aliases.in_text(text)))

    def hide_in_setting_value(self, value: str) -> str:
        """A text may be a host's name, a command line or a path."""
        is_plain = re.fullmatch(r"[\w ,-]*", value)
        return self.hide_in_text(value) if is_plain else REDACTED

    def hide_in_trial(self, trial: Trial) -> Trial:
        return super().hide_in_trial(trial)._replace(arm=self._aliases.of(trial.arm))

    def hide_in_status(self, status: Status) -> Status:
        if status.failure and status.failure.public:
            status = status.changed(failure=status.failure.public)
        status, alias = super().hide_in_status(status), self._aliases.of
        faults = (x.changed(arm=x.arm and alias(x.arm)) for x in status.faults)
        skipped = tuple(map(alias, status.skipped))
        return status.changed(faults=tuple(faults), skipped=skipped)

    def hide_in_records(self, records: RunRecords) -> RunRecords:
        shown, alias = super().hide_in_records(records), self._aliases.of
        return dataclasses.replace(
            shown,
            deltas={
                key._replace(control=alias(key.control), arm=alias(key.arm)): rounds
                for key, rounds in shown.deltas.items()
            },
            under_way={
                point: tuple(map(self.hide_in_trial, trials))
                for point, trials in shown.under_way.items()
            },
            usage={(point, alias(arm)): each for (point, arm), each in shown.usage.items()},
            probes={(point, alias(arm)): each for (point, arm), each in shown.probes.items()},
            invalid=tuple((point, alias(arm), n, why) for point, arm, n, why in shown.invalid),
            boots={alias(arm): self.without_places(boot) for arm, boot in shown.boots.items()},
        )

    def _hide_in_document(self, document: dict[str, Any]) -> dict[str, Any]:
        shown = super()._hide_in_document(document)
        for table, shown_table in zip(list_arms(document), list_arms(shown), strict=True):
            if address := str(table.get("machine", "")).strip():
                address = read_ssh_address(address if "://" in address else SCHEME + address)
                shown_table["machine"] = self._hide_address(address)
        return self._aliases.in_document(shown, self._plan)


def _redact(result: Result, hider: _Redaction) -> Result:
    host = hider.without_places(result.host.public)
    # Labels depend on the host's command line, and never quote it.
    made = make_result(result.file, hider, result.stored_status, result.host, result.records)
    fleet = result.fleet and result.fleet.without_names()
    return dataclasses.replace(made, host=host, fleet=fleet, gate=result.gate)


def _public_card(card: NetworkCard | None) -> NetworkCard | None:
    """Its name may spell its hardware address."""
    return card and card.changed(name=REDACTED, address=None)


def _with_every_arm(spec: Spec) -> Plan:
    """The plan's text also has the arms that this host or this scale left out."""
    try:
        return read_plan(spec.plan_text, spec.plan.source)
    except PlanError:  # imported trials have no text
        return spec.plan


def _map_text(value: Any, clean: Callable[[str], str]) -> Any:
    """A copy with every string cleaned."""
    each = partial(_map_text, clean=clean)
    if isinstance(value, str):
        return clean(value) if "/" in value else value
    if isinstance(value, Frozen):
        return value.changed(
            **{key: each(item) for key, item in value if key in value.model_fields_set}
        )
    if isinstance(value, dict):
        return {key: each(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return getattr(value, "_make", type(value))(map(each, value))
    return value
