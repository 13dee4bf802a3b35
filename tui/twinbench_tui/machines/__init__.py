"""Other machines to measure on, kept by their addresses."""
