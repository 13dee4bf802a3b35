"""Questions that take more than one ordinary run, or a look at a machine first."""
