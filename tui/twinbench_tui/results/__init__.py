"""What becomes of finished runs: reports, and a look at several together."""
