"""Sizes, durations and percentages, read as people type them."""

import re
from fractions import Fraction

from twinbench.errors import InputError
from twinbench.text import point_to, printable

MAX_ROUNDS = 10_000
_QUANTITY = r"([0-9]{1,20}(?:\.[0-9]{1,20})?|\.[0-9]{1,20})\s*([^\s0-9.,]*)\s*"
_MAX_LENGTH = 100

_PREFIXES = "KMGT"
_BYTES = {"B": 1, "byte": 1, "bytes": 1} | {
    prefix + suffix: 1024**power
    for power, prefix in enumerate(_PREFIXES, start=1)
    for suffix in ("", "B", "i", "iB")
}
_SECONDS = {
    name: seconds
    for names, seconds in [
        ("ns nsec nanosecond nanoseconds", Fraction(1, 10**9)),
        ("us usec microsecond microseconds", Fraction(1, 10**6)),
        ("\N{MICRO SIGN}s \N{GREEK SMALL LETTER MU}s", Fraction(1, 10**6)),
        ("ms msec millisecond milliseconds", Fraction(1, 1000)),
        ("s sec secs second seconds", Fraction(1)),
        ("m min mins minute minutes", Fraction(60)),
        ("h hr hrs hour hours", Fraction(3600)),
        ("d day days", Fraction(86400)),
    ]
    for name in names.split()
}


def parse_size(value: object) -> int:
    """Bytes. Every unit is binary (2G, 2 GB and 2 GiB are equal); a bare number is bytes."""
    example = "Write a size such as 512M or 2 GiB."
    (number, unit), *rest = _quantities(value, "size", example)
    if rest:
        raise _unreadable(value, "size", example)
    size = number * _BYTES[_unit(unit or "B", list(_BYTES), value, example)]
    if size.denominator != 1 and unit.lower() in ("", "b", "byte", "bytes"):
        raise InputError(f"{quoted(value)} is not a whole number of bytes", example)
    return round(size)


def parse_duration(value: object) -> float:
    """Seconds, from 250ms, 2 h or 1h30m; a bare number is seconds."""
    example = "Write a duration such as 250ms, 90s, 45m or 1h30m."
    parts = _quantities(value, "duration", example)
    if len(parts) > 1 and not all(unit for _, unit in parts):
        raise _unreadable(value, "duration", example)
    units = list(_SECONDS)
    return float(sum(n * _SECONDS[_unit(unit or "s", units, value, example)] for n, unit in parts))


def parse_percent(value: object) -> float:
    """A fraction: 0.03 from 3% or 3. A bare number below 1 could mean either, and is refused."""
    example = "Write a percentage such as 3% or 0.5%."
    (number, unit), *rest = _quantities(value, "percentage", example)
    if rest:
        raise _unreadable(value, "percentage", example)
    if not unit and 0 < number < 1:
        raise InputError(
            f"{quoted(value)} could be a fraction or a percentage",
            f'Write "{float(number * 100):g}%" or "{float(number):g}%".',
        )
    _unit(unit or "%", ["%"], value, example)
    return float(number / 100)


def format_size(size: int) -> str:
    """512 B, 768 MiB, 1.5 GiB."""
    for power, prefix in reversed(list(enumerate(_PREFIXES, start=1))):
        if size >= 1024**power:
            return f"{size / 1024**power:.1f}".removesuffix(".0") + f" {prefix}iB"
    return f"{size} B"


def format_duration(seconds: float) -> str:
    """250 ms, 4.5 s, 3 min 20 s, 2 h 5 min."""
    if 0 < seconds < 0.9995:
        return f"{seconds * 1000:.3g} ms"
    if seconds < 9.95:
        return f"{seconds:.1f}".removesuffix(".0") + " s"
    if round(seconds) < 60:
        return f"{round(seconds)} s"
    if round(seconds) < 3600:
        minutes, rest = divmod(round(seconds), 60)
        return f"{minutes} min {rest} s" if rest else f"{minutes} min"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if minutes else f"{hours} h"


def quoted(value: object) -> str:
    """A value from a file, short and safe enough to put in a message."""
    text = str(value).lower() if isinstance(value, bool) else str(value)
    text = printable(text[:61].replace("\n", " "))
    return f"'{text[:60]}...'" if len(text) > 60 else f"'{text}'"


def _quantities(value: object, noun: str, example: str) -> list[tuple[Fraction, str]]:
    # str() would give a small float an exponent, which the pattern reads as a unit.
    text = f"{value:.12f}" if isinstance(value, float) else str(value).strip()
    if len(text) > _MAX_LENGTH:
        raise _unreadable(value, noun, example)
    if re.search(r"[0-9],[0-9]", text):
        raise InputError(
            f"the comma in {quoted(value)} could mark decimals or thousands",
            "Write decimals with a point, and thousands without a separator.",
        )
    if re.match(r"-[0-9.]", text):
        raise InputError(f"a {noun} cannot be negative, as {quoted(value)} is", example)
    if not re.fullmatch(f"(?>{_QUANTITY})+", text):
        raise _unreadable(value, noun, example)
    return [(Fraction(number), unit) for number, unit in re.findall(_QUANTITY, text)]


def _unit(unit: str, known: list[str], value: object, example: str) -> str:
    for name in known:
        if name.lower() == unit.lower():
            return name
    # The first letter sets the magnitude: PB is no slip for B, nor Mbit for MB.
    alike = (name for name in known if name[0].lower() == unit[0].lower())
    raise InputError(
        f"unknown unit {quoted(unit)} in {quoted(value)}",
        point_to(unit, alike, cutoff=0.8) + example,
    )


def _unreadable(value: object, noun: str, example: str) -> InputError:
    return InputError(f"{quoted(value)} is not a {noun}", example)
