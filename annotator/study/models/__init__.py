"""A version's models at work: loading them, caching features, the search index, and vectors."""
