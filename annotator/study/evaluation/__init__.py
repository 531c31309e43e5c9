"""Measuring quality: the `evaluate` and `simulate` commands."""
