"""The `patterns` asset: groups items into themes, and keeps their files current."""
