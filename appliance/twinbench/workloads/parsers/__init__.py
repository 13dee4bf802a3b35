"""One module for each kind of output. Its `parse` gives a `Parsed`, and never raises."""
