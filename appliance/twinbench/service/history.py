"""Choosing the runs whose history is wanted."""

from collections.abc import Collection, Sequence

from twinbench.analysis.history import History, find_series
from twinbench.errors import InputError
from twinbench.progress import Progress
from twinbench.store.catalog import list_runs
from twinbench.store.digests import recall_digests
from twinbench.store.summary import Summary
from twinbench.text import suggest

_IMPORTED = "imported"


def read_history(
    tags: Sequence[str], host: str | None, workloads: Collection[str], progress: Progress
) -> History:
    """Of `host`, or else of the latest run's. Profiles, steps and live runs have no part."""
    listed = list_runs()
    runs = [x for x in listed if x.rounds and not (x.explains or x.bisection)]
    runs = [x for x in runs if x.state not in ("running", "paused")]
    for tag in tags:
        known = sorted({each for run in runs for each in run.tags})
        if not (runs := [run for run in runs if tag in run.tags]):
            hint = (
                suggest(tag, known) if known else "Give it to a run: twinbench run PLAN --tag TAG"
            )
            raise InputError(f"No finished run has the tag {' and '.join(tags)}.", hint)
    hosts = list(dict.fromkeys(map(name_host, runs)))
    if host is not None and host not in hosts:
        raise InputError(f"No such run is of the host '{host}'.", suggest(host, hosts))
    host = host or next(iter(hosts), "")
    digests, unreadable = recall_digests([x.file for x in runs if name_host(x) == host], progress)
    series = find_series(digests)
    names = sorted({each.latest.point.partition(" ")[0] for each in series})
    if unknown := next((name for name in workloads if name not in names), None):
        raise InputError(f"No two of these runs measured '{unknown}'.", suggest(unknown, names))
    series = [x for x in series if not workloads or x.latest.point.partition(" ")[0] in workloads]
    return History(
        host=host,
        tags=tuple(tags),
        runs=len(digests),
        series=series,
        labels=sorted({label for x in series for each in x.sightings for label in each.run.labels}),
        other_hosts=[each for each in hosts if each != host],
        unreadable=[*unreadable, *(run.run for run in listed if run.problem)],
    )


def name_host(run: Summary) -> str:
    return _IMPORTED if run.imported else run.host or ""
