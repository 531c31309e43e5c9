"""Looking at what was learned: search, ranking, clusters, maps, highlights and comparisons."""
