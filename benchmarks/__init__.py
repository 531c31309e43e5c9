"""Measurements against public corpora. They are not part of the installed package."""
