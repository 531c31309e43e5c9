"""What an aspect's vectors show about a corpus: its clusters, its top words and its map."""
