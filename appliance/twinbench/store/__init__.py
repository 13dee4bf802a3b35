"""A run's SQLite file."""
