"""Workload definitions, their points, and the reading of their output."""
