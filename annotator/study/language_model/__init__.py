"""A language model as an annotator: connecting it, asking it, and setting it against people."""
