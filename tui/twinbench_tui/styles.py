"""What each kind of text looks like, in any theme. A word or a sign always says the same."""

STRONG = "bold"
MUTED = "dim"
PROVISIONAL = "dim italic"
DIFFERENT = "bold $text-accent"
ACTIVE = "$text-primary"
GOOD = "$text-success"
CAUTION = "$text-warning"
BAD = "$text-error"
BADGE = "bold reverse"

VERDICTS = {
    "worse": BAD,
    "better": GOOD,
    "same": ACTIVE,
    "differs": CAUTION,
    "undecided": "",
}
DECISIONS = {"go": GOOD, "no-go": BAD, "not-decided": CAUTION}
STATES = {
    "running": ACTIVE,
    "waiting": CAUTION,
    "paused": CAUTION,
    "finished": GOOD,
    "stopped": CAUTION,
    "interrupted": CAUTION,
    "failed": BAD,
}
