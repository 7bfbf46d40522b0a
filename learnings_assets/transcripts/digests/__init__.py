"""Stores redacted, condensed copies of transcripts, which outlive the originals."""
