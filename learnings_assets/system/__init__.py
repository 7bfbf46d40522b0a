"""Other programs' settings: Claude Code's, and the system's timers."""
