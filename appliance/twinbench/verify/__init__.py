"""Whether an arm is what it was asked to be. No I/O."""
