"""A comparison of one setting's values, without a plan."""
