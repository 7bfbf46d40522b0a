"""The files in `memory/`: all that a hook may read. It imports nothing but the standard library."""
