"""Removes forgotten sessions from the archive and from each machine's home."""
