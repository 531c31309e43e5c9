"""Fitting heads: the fast half of the learner."""
