"""What the screens of a run have in common."""
