"""Ways to win capacity back. Each is offered only where the run measured it, and it alone."""

import re
from collections.abc import Iterator, Sequence
from itertools import permutations

from twinbench.analysis.result import Result
from twinbench.analysis.rows import InteractionRow, Row
from twinbench.analysis.settings import differing_keys
from twinbench.mitigations.observation import Observation
from twinbench.mitigations.words import split_words
from twinbench.stats.figures import format_change, format_interval
from twinbench.text import list_words

_PCID_FLAGS = {"pcid", "invpcid", "invpcid_single"}


def find_moves(result: Result) -> Iterator[str]:
    plan = result.spec.plan
    for pair in plan.comparisons:
        for start, end in permutations((pair.control, pair.arm)):
            if move := _name_move(result, start, end):
                rows = [row for row in result.primary_rows if row.comparison == pair]
                if effect := _describe_effect(rows, backwards=end == pair.control):
                    yield f"{move} (arm '{start}' to '{end}') {effect}"
    for each in plan.interactions:
        for start, end in permutations((each.first.arm, each.second.arm)):
            if move := _name_move(result, start, end):
                found = [row for row in result.interactions if row.interaction == each]
                if effect := _describe_relief(found, backwards=end == each.first.arm):
                    yield f"{move} (arm '{start}' to '{end}') {effect}"


def _name_move(result: Result, start: str, end: str) -> str | None:
    first, second = result.boot_of(start), result.boot_of(end)
    if not first or not second or result.given_up(end, start):
        return None  # speed is never a reason to give up protection
    before, after = first.observation, second.observation
    one, other = result.spec.plan.arm(start), result.spec.plan.arm(end)
    keys = set(differing_keys(one, other))
    words = {word.name for word in set(split_words(one.cmdline)) ^ set(split_words(other.cmdline))}
    if before.virt == "xen-pv" and after.virt in ("xen-hvm", "xen-pvh"):
        # Each type has its own switch for isolation, so those may differ too.
        if keys <= {"virt", "cmdline", "xen_cmdline"} and words <= {"pti", "nopti"}:
            return f"Moving from Xen PV to {after.virt.removeprefix('xen-').upper()}"
    elif keys == {"kernel"} and _version(after) > _version(before):
        return f"Moving from Linux {before.kernel} to {after.kernel}"
    elif keys == {"host_kernel"} and first.host and second.host:
        if _version(second.host) > _version(first.host):
            return f"Moving the host from Linux {first.host.kernel} to {second.host.kernel}"
    elif keys <= {"cpu", "cmdline"} and words <= {"nopcid", "noinvpcid"}:
        flags = set(before.cpu_flags) ^ set(after.cpu_flags)
        if "pcid" in flags and "pcid" in after.cpu_flags and flags <= _PCID_FLAGS:
            return "Turning PCID on" if result.spec.on_machines else "Exposing PCID to guests"
    return None


def _version(seen: Observation) -> list[int]:
    numbers = re.match(r"[0-9.]{0,30}", seen.kernel)
    return [int(part) for part in (numbers[0] if numbers else "").split(".") if part]


def _describe_effect(rows: Sequence[Row], backwards: bool) -> str | None:
    gain, loss = ("worse", "better") if backwards else ("better", "worse")
    gains = [row for row in rows if row.judgement.verdict == gain]
    if not gains:
        return None
    # As in the comparisons, whichever way the move goes.
    listed = (
        f"{row.point.label} ({row.metric.name} {format_change(row.judgement.change)} in "
        f"'{row.comparison.arm}', {format_interval(row.judgement.interval)})"
        for row in gains
    )
    effect = f"was better on {list_words(listed, 4)}."
    for verdict, words in ((loss, "It was worse on"), ("undecided", "It is undecided on")):
        if labels := [row.point.label for row in rows if row.judgement.verdict == verdict]:
            effect += f" {words} {list_words(labels)}."
    return effect


def _describe_relief(rows: Sequence[InteractionRow], backwards: bool) -> str | None:
    eased: dict[bool, list[str]] = {True: [], False: []}
    for row in rows:
        loss, _ = row.loss
        if row.judgement.verdict == "differs" and loss:
            eased[(loss > 0) == backwards].append(row.point.label)
    if not eased[True]:
        return None
    effect = f"lowered the cost of {rows[0].interaction.factor} on {list_words(eased[True])}."
    return f"{effect} It raised it on {list_words(eased[False])}." if eased[False] else effect
