"""Numbers drawn in one line of text."""
