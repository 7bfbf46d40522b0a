"""The analysts, offline and Claude, which implement the protocol in `domain/analyst.py`."""
