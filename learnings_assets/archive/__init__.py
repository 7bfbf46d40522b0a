"""The git repository that holds the truth: its file formats, ledger and sync."""
