"""The full-text index behind `learnings search`."""
