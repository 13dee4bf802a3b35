"""A run goes on only on the host that it began on, as that was."""

from collections.abc import Mapping

from twinbench.errors import RefusedError
from twinbench.host.facts import read_facts
from twinbench.machines.libvirt.connection import connect
from twinbench.machines.libvirt.survey import survey_host
from twinbench.store.writer import RunWriter

# Facts that decide what a trial costs. Rounds on both sides of a change would be unlike data.
_FIXED_FACTS = ("kernel", "cpu_model", "microcode", "cpus", "smt", "governor", "vulnerabilities")
_OF_THE_KERNEL = ("kernel", "governor", "vulnerabilities")  # a remote host needs a shell for these


def _read(facts: Mapping[str, object], name: str) -> object:
    """The line for itlb_multihit depends on whether any guest is running just now."""
    value = facts.get(name)
    return value | {"itlb_multihit": ""} if isinstance(value, dict) else value


def refuse_changed_host(run: RunWriter) -> None:
    bench = run.spec.bench
    with connect(bench.uri) as connection:
        now = survey_host(connection, bench.uri)
    before = {name: getattr(bench, name) for name in ("hostname", "accelerator", "versions")}
    changed = [name for name, value in before.items() if getattr(now, name) != value]
    if facts := run.latest_host() or bench.facts:
        current = now.facts or read_facts()
        known = facts.get("kernel") and current.get("kernel")
        compared = [name for name in _FIXED_FACTS if known or name not in _OF_THE_KERNEL]
        changed += [name for name in compared if _read(facts, name) != _read(current, name)]
        if not known and not changed and run.round_seconds():
            run.add_event(
                "warning",
                "twinbench cannot tell whether the host was rebooted into another kernel, or with "
                "other mitigations, before this run went on. If it was, start a new run.",
            )
    if changed:
        raise RefusedError(
            f"The host has changed since this run began: {', '.join(changed)}.",
            "Its rounds would not be alike. Start a new run; this one's result stays readable.",
        )
