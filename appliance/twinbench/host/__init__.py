"""The machine that the controller runs on: its facts, its noise and its power."""
