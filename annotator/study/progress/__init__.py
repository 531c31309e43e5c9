"""Where a study stands, and whether it needs more answers."""
