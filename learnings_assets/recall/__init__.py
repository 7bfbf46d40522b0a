"""What hooks read in `memory/`, and their log. It imports nothing but the standard library."""
