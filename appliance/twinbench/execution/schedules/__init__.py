"""The orders in which a round can boot its arms."""
