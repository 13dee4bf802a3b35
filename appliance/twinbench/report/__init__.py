"""From a run's file to its result, and from the result to a format."""
