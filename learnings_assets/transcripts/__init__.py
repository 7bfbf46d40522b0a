"""Reads Claude Code and Codex transcripts into redacted digests."""
