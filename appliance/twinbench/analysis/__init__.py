"""From stored trials to deltas, verdicts, the decision and capacity. No I/O."""
