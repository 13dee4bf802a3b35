"""Numbers drawn in text."""
