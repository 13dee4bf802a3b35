"""Plans: their text, their units and their expansion into arms. No I/O."""
