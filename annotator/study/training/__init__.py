"""Making versions: refits, deep retrains and their schedule, measuring, and recovery."""
