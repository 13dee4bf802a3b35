"""Changes, intervals and values as text, the same on every screen and report."""

from twinbench.stats.interval import Interval


def as_percent(fraction: float | None) -> float | None:
    """For JSON."""
    return None if fraction is None else round(fraction * 100, 4)


def as_bounds(interval: Interval | None) -> dict[str, object]:
    """For JSON."""
    low, high = interval or (None, None)
    return {"low_pct": as_percent(low), "high_pct": as_percent(high)}


def format_change(change: float | None) -> str:
    if change is None:
        return "-"
    percent = change * 100
    if percent >= 1e6:
        return ">+1e6%"
    return f"{percent:+,.0f}%" if abs(percent) >= 99.95 else f"{percent:+z.1f}%"


def format_size_of(change: float) -> str:
    """Without its sign, for where a word gives the direction."""
    return format_change(abs(change)).replace("+", "")


def format_in_words(change: float, more: str, less: str) -> str:
    """For a figure whose sign would not be that of the metric's own change."""
    return f"{format_size_of(change)} {more if change >= 0 else less}"


def format_range_in_words(interval: Interval, more: str, less: str) -> str:
    low, high = (format_in_words(bound, more, less) for bound in interval)
    if not interval.excludes_zero:
        return f"{low} to {high}"
    near, far = sorted(interval, key=abs)
    return f"{format_size_of(near)} to {format_in_words(far, more, less)}"


def format_share(fraction: float) -> str:
    """A margin, a limit or a utilisation, as it was given."""
    return f"{fraction * 100:g}%"


def format_interval(interval: Interval | None) -> str:
    if interval is None:
        return "no interval yet"
    return f"{format_change(interval.low)} to {format_change(interval.high)}"


def format_value(value: float | None, unit: str) -> str:
    return " ".join(scale_value(value, unit)).strip()


def scale_value(value: float | None, unit: str) -> tuple[str, str]:
    """At least three figures, zeros included, and the unit, which for a time is one that suits."""
    if value is None:
        return "-", ""
    times = ["ns", "us", "ms", "s"]
    if unit in times and value:
        exponent = int(f"{value:.2e}".partition("e")[2])  # once rounded: 999.7 ns is 1.00 us
        target = min(max(times.index(unit) + exponent // 3, 0), len(times) - 1)
        value, unit = value / 1000 ** (target - times.index(unit)), times[target]
    if value == 0:
        return "0", unit.rstrip()
    number = f"{value:,.0f}" if 99.95 <= abs(value) < 1e15 else f"{value:#.3g}"
    return number, unit.rstrip()
