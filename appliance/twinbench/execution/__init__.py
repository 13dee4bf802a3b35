"""The runner: a detached process that measures a stored run's rounds."""
