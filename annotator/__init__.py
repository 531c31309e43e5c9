"""A study and the people around it."""
