"""What the assets call, named as the assets are, and the planner. None of it knows Dagster."""
