"""A user's home folder as small parts: paths, clock, lock, database, ledger, run report and model client."""
