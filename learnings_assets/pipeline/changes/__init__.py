"""The `changes` asset: follows work to the default branch, and closes the loose ends that it settles."""
