"""Writes `memory/`: topics, the index, what hooks look things up in, and the search index."""
