"""Writing a plan without an editor."""
