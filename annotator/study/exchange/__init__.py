"""What goes in and out: judgment files, derived triplets, backups, exports and served models."""
