"""The papers' experiments on our corpora. `python -m benchmarks.papers` runs them."""
