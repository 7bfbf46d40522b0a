"""The data types and the rules. Nothing here reads a file, a clock or the environment."""
