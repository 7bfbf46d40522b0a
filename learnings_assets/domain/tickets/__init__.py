"""Tickets, their wording, and the rules for what is filed where."""
