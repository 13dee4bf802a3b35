"""The detached process that owns a run."""
