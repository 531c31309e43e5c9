"""Texts to vectors. Exports carry a copy of these files, so they import only each other, relatively."""
