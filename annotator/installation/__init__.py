"""What concerns an installation and not one study: access, health, jobs and uploads."""
