"""A person's decisions on patterns."""

from learnings_assets.home.home import Home
from learnings_assets.pipeline.patterns.files import PatternFiles
from learnings_assets.pipeline.published import publish


def resolve_pattern(home: Home, pattern_id: str, note: str) -> None:
    """Mark a pattern as resolved, and publish that. Resolving one again accepts its recurrences so far."""
    home.paths.require_archive()
    with home.writing():
        files = PatternFiles.of(home)
        files.mark_resolved(pattern_id, note)
        if home.settings.is_host:
            files.update_all()
        publish(home)
