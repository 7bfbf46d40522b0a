"""The `tickets` asset: files tickets in each project's tracker, and reads their states back."""
