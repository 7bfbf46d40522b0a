"""A person's decisions on patterns."""

from learnings_assets.analysts.offline.frictions.adoption import passage_saying
from learnings_assets.domain.errors import LearningsError
from learnings_assets.domain.proposals import Proposal
from learnings_assets.home.home import Home
from learnings_assets.pipeline.patterns.files import PatternFiles
from learnings_assets.pipeline.patterns.instruction_files import proposals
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


def proposal_of(home: Home, pattern_id: str) -> Proposal:
    """Return what a pattern proposes, for its instruction file as that is now."""
    with home.published() as tables:
        found = proposals(home.settings, tables).get(pattern_id)
    if not found:
        raise LearningsError(
            f"No open pattern {pattern_id!r} proposes lines. `learnings patterns` lists them."
        )
    proposal, files, _ = found
    for file in files:
        if all(passage_saying(line, file.text or "") for line in proposal.lines):
            raise LearningsError(f"{file.name} in {file.folder} says that already.")
    return proposal
