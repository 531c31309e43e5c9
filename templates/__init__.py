"""Admin pages, their static files, and labeling configs for Label Studio."""
