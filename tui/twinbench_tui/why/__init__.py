"""Where the CPU time of a comparison went."""
