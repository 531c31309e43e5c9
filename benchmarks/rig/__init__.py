"""What benchmarks and tests both run on: real servers, and a corpus with planted aspects."""
