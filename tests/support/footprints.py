"""Made-up footprints, in the recorder's format."""

import json

from twinbench.recorder import COUNTS, FORMAT, LEVELS

BUSY = {"user_cpu": 0.6, "system_cpu": 0.3, "system_calls": 20_000, "working_set": 1 << 20}


def write_footprint(file, samples=3, counting_cost=0, kinds=(), started=(), **changes):
    """Each change is a series, one value for all its samples, or None for not counted. `kinds`
    has each one's calls and what they returned, and `started` its counts, for each sample."""
    values = dict.fromkeys((*COUNTS, *LEVELS), 0) | {"seconds": 1, "processes": 1} | BUSY | changes
    series = {
        name: value if value is None or isinstance(value, list) else [value] * samples
        for name, value in values.items()
    }
    calls = None
    if kinds is not None and series["system_calls"]:
        calls = {
            "samples": 3000,
            "kinds": {
                name: {"calls": count * samples, "returned": returned * samples}
                for name, (count, returned) in dict(kinds).items()
            },
            "started": {name: count * samples for name, count in dict(started).items()},
        }
    document = {"format": FORMAT, "kind": "footprint", "counting_cost": counting_cost}
    document |= {"calls": calls, "series": series}
    file.write_text(json.dumps(document))
    return file
