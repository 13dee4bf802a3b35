"""From a plan to a run: the last look at it, and the build that it may need."""
