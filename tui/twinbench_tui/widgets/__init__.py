"""Parts that any screen can use."""
