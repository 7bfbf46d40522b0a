"""Sessions, their events and turns, and the text of their summaries."""
