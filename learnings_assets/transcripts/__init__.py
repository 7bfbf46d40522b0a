"""Reads coding agents' transcripts into redacted digests."""
