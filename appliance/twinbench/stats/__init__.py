"""The method: trial order, one number per round, intervals and verdicts. No I/O."""
