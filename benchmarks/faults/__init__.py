"""A seeded harness that answers, edits and deletes while it breaks every part of an installation."""
