"""The `learnings` command."""
