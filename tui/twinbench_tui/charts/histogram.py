"""How often values fall where, as columns."""

from collections import Counter
from collections.abc import Sequence

from twinbench_tui.charts.plot import Range

_LEVELS = " ▁▂▃▄▅▆▇█"


def histogram(values: Sequence[float], across: Range, width: int, height: int) -> list[str]:
    """From the top line down. Few values get wide bins, and a single one always shows."""
    bins = max(min(width, 2 * round(len(values) ** 0.5) + 8), 1)
    counts = Counter(min(int(across.share(value) * bins), bins - 1) for value in values)
    most, steps = max(counts.values(), default=1), len(_LEVELS) - 1
    heights = [-(-counts[at * bins // width] * height * steps // most) for at in range(width)]
    return [
        "".join(_LEVELS[min(max(each - row * steps, 0), steps)] for each in heights)
        for row in reversed(range(height))
    ]
