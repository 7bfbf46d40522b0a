"""What workspace.yaml and `learnings ui` load."""

from learnings_assets.defs.schedule import build_definitions
from learnings_assets.home.home import open_home

defs = build_definitions(open_home())
