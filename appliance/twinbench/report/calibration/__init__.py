"""A calibration: how the verdicts fared on runs whose true change is known."""
