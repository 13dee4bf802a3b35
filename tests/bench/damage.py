"""Whether any damage to a run's file changes what a reader makes of it."""

from tests.bench.figure import Figure
from tests.support.damage import HEADER, Sweep

FLIPS = 10_000


def measure(work):
    sweep = Sweep(work)
    for what, damages in {
        "each bit of the header": sweep.flips(range(8 * HEADER)),
        "each page lost": sweep.lost_pages(),
        "cut short": sweep.cuts(),
        "flipped bits": sweep.flips(sweep.places(FLIPS)),
    }.items():
        counts, wrong = sweep.run(damages)
        measured = f"{counts['noticed']:,} noticed, {counts['harmless']:,} harmless"
        measured += "".join(f"\n{line}" for line in wrong)
        name = f"{len(sweep.content) // 1000} kB, {what}"
        yield Figure(name, measured, "no other result", not wrong)
