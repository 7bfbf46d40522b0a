"""Turns coding-agent transcripts into summaries, tickets, patterns and rollups."""
