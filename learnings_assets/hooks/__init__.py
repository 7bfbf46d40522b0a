"""What Claude Code runs. Every import here is paid for on every turn, so they are few, and late."""
