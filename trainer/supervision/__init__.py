"""Supervision without people: simulated annotators, and triplets derived from labels."""
