"""Cutting, comparing, escaping and redacting text."""
