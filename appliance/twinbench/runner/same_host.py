"""A run goes on only on the host that it began on, as that was."""

from twinbench.errors import RefusedError
from twinbench.host.facts import read_facts
from twinbench.hypervisor.connection import connect
from twinbench.hypervisor.survey import survey_host
from twinbench.store.reader import Run

# Facts that decide what a trial costs. Rounds on both sides of a change would be unlike data.
_FIXED_FACTS = ("kernel", "cpu_model", "microcode", "cpus", "smt", "governor", "vulnerabilities")


def refuse_changed_host(run: Run) -> None:
    bench = run.spec.bench
    with connect(bench.uri) as connection:
        now = survey_host(connection, bench.uri)
    before = {name: getattr(bench, name) for name in ("hostname", "accelerator", "versions")}
    changed = [name for name, value in before.items() if getattr(now, name) != value]
    if facts := run.latest_host():
        current = now.facts or read_facts()
        changed += [name for name in _FIXED_FACTS if facts.get(name) != current.get(name)]
    if changed:
        raise RefusedError(
            f"The host has changed since this run's last round: {', '.join(changed)}.",
            "Its rounds would not be alike. Start a new run; this one's result stays readable.",
        )
