"""Finding and removing what twinbench made and no longer needs."""
