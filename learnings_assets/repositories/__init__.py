"""Reads a user's checkouts. Nothing here writes to one."""
