"""The records that all layers share. Most are stored: add fields with defaults, drop none."""
