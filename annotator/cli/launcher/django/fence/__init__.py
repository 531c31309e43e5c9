"""Keeps annotators to annotating. It runs inside our own Label Studio, which has no roles of its own."""
