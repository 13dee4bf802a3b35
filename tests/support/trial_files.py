"""Trial CSVs with a known truth."""

import random

HEADER = "round,arm,workload,metric,value,unit,better,valid,limited"
_KINDS = {
    "time": ("s", ""),
    "throughput": ("/s", "higher"),
    "p99": ("ms", ""),
    "user_cpu_per_op": ("us", ""),
    "system_cpu_per_op": ("us", ""),
}


def make_csv(trial, rounds=8, trials=12, noise=0.005):
    """`trial(on, round, number)` gives its metrics, and `valid` or `limited`; None if it never ran.

    The arms are `off` and `on`.
    """
    gauss, lines = random.Random(1).gauss, [HEADER]
    for at in range(rounds):
        for number in range(trials):
            for arm in ("off", "on"):
                metrics = dict(trial(arm == "on", at, number) or {})
                marks = metrics.pop("valid", True), metrics.pop("limited", False)
                for name, value in metrics.items():
                    reading = f"{value * gauss(1, noise):.6g}"
                    cells = at + 1, arm, "web", name, reading, *_KINDS.get(name, ("", "")), *marks
                    lines.append(",".join(map(str, cells)))
    return "\n".join(lines)


def served(throughput, cpu, **more):
    return {
        "throughput": throughput,
        "user_cpu_per_op": cpu / 2,
        "system_cpu_per_op": cpu / 2,
        **more,
    }
