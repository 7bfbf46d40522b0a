"""The `sessions` asset: summarizes the turns that no session file covers yet."""
