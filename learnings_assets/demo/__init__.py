"""A made-up history, and the writers of its transcripts."""
