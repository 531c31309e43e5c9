"""Portable encoders."""
