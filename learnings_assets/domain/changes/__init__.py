"""Changes: what a session did to its repository, and what became of that."""
