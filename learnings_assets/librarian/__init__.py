"""Writes `memory/`: topics, the index, the hooks' look-ups and the search index. Reads the hooks' log."""
