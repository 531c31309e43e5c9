"""What `aspectwise up` runs on one machine."""
