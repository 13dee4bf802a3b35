"""What profiles say, in a sentence, as JSON and as folded stacks."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from twinbench.analysis.call_tree import by_calls
from twinbench.analysis.result import Result
from twinbench.analysis.why import Change, Why
from twinbench.stats.figures import as_percent, format_value
from twinbench.text import list_words, plural

_MUCH = 0.25  # of the change, from which a line is named as a cause


def format_time(microseconds: float) -> str:
    """Of a change, with its sign."""
    return "+" * (microseconds > 0) + format_value(microseconds, "us")


def format_bounds(line: Change) -> str:
    return " to ".join(map(format_time, line.interval)) if line.interval else "no interval yet"


def name_subject(result: Result, why: Why) -> str:
    pair, several = why.comparison, len(result.spec.plan.comparisons) > 1
    return why.point.label + f" ({pair.arm} vs {pair.control})" * several


def state_cause(result: Result) -> Iterator[str]:
    """For the finding: of the comparison whose CPU time moved most."""

    def size(why: Why) -> tuple[bool, float]:
        return why.total.is_sure, abs(why.total.change) / (why.total.control + why.total.arm or 1)

    if why := max(result.why, key=size, default=None):
        yield f"On {name_subject(result, why)}, {word_cause(why)}"


def word_cause(why: Why) -> str:
    total, boots = why.total, plural(why.boots, "boot")
    if not total.is_sure and (sure := why.functions or why.subsystems):
        return (
            f"the time in {_name(sure[0])} surely changed, by {_word_size(why, sure[0])}, "
            f"but {boots} show no sure change in the whole."
        )
    if not total.is_sure:
        return f"{boots} under the profiler show no sure change in CPU time for each {why.per}."
    time = f"the {'extra' if total.change > 0 else 'saved'} CPU time"
    leads = [line for line in (*why.functions, *why.subsystems) if line.change / total.change > 0]
    if line := next((x for x in leads if x.change / total.change >= _MUCH), None):
        others = (x for x in leads if not x.subsystem and x.name not in (line.name, line.subsystem))
        second = next((x for x in others if x.change / total.change >= _MUCH), None)
        more = f", and {_word_share(why, [second])} in {second.name}" if second else ""
        share = _word_share(why, [line])
        return f"{share} of {time} is in {_name(line)}: {_word_size(why, line)}{more}."
    if parts := [line for line in why.subsystems if line in leads][:3]:
        names = list_words(line.name for line in parts)
        return (
            f"{_word_share(why, parts)} of {time} is in {names}, and no one cause has most of it."
        )
    return f"{time} is spread too thinly for {boots} to place it."


def _name(line: Change) -> str:
    return line.name + f" ({line.subsystem})" * (not line.name.startswith(line.subsystem or ""))


def _word_size(why: Why, line: Change) -> str:
    return f"{format_time(line.change)} for each {why.per} ({format_bounds(line)})"


def _word_share(why: Why, lines: Sequence[Change]) -> str:
    share = why.share(lines) or 0
    return "all" if share > 0.995 else f"about {share:.0%}"


def describe_why(why: Why) -> dict[str, object]:
    """For JSON."""
    lists = {name: getattr(why, name) for name in ("functions", "subsystems", "programs")}
    return {
        "workload": why.point.workload,
        "params": why.point.params,
        **why.comparison.model_dump(),
        "boots": why.boots,
        "unit": "us",
        "per": why.per,
        "cause": word_cause(why),
        "total": _describe(why.total),
        **{name: list(map(_describe, lines)) for name, lines in lists.items()},
        "explained_pct": {name: as_percent(why.share(lines)) for name, lines in lists.items()},
        "counters": list(map(_describe, why.counters)),
    }


def _describe(line: Change) -> dict[str, object]:
    low, high = line.interval or (None, None)
    figures = {"name": line.name, "change": line.change, "low": low, "high": high}
    figures |= {"control_value": line.control, "arm_value": line.arm}
    return {**figures, **({"subsystem": line.subsystem} if line.subsystem else {})}


def fold_stacks(result: Result) -> dict[str, str]:
    """A file for each point and arm, in CPU nanoseconds for 1,000 operations or trials."""
    files = {}
    for why in result.why:
        for arm, stacks in zip(
            (why.comparison.control, why.comparison.arm), why.stacks, strict=True
        ):
            lines: Counter[str] = Counter()
            for stack, time in stacks.items():
                lines[";".join(by_calls(stack))] += round(time * 1e6)
            place = next(at for at, each in enumerate(result.arms, 1) if each.arm.name == arm)
            words = f"{why.point.index + 1}-{why.point.label[:80]}-{place}-{arm[:80]}"
            name = re.sub(r"[^\w.=+-]+", "_", f"{result.spec.id}-{words}")
            files[f"{name}.folded"] = "".join(f"{x} {n}\n" for x, n in sorted(lines.items()))
    return files
