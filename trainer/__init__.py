"""Learning: texts and arrays in, models out."""
