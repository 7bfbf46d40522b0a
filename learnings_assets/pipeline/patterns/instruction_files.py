"""Reads instruction files, and notices when one says a pattern's lines. None is ever edited."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date, tzinfo
from functools import cache
from pathlib import Path

from msgspec import Struct

from learnings_assets.agent_folders import claude_folder, codex_folder
from learnings_assets.analysts.offline.frictions.adoption import passage_saying
from learnings_assets.domain.errors import MalformedError
from learnings_assets.domain.ledger import Adoption, Naming
from learnings_assets.domain.periods import local_day
from learnings_assets.domain.proposals import NAMES, InstructionFile, Proposal, chosen_file
from learnings_assets.domain.text.redaction import redact
from learnings_assets.domain.text.strings import one_line
from learnings_assets.files import decode, read_limited, to_path, to_text
from learnings_assets.git import GitError
from learnings_assets.home.home import Home
from learnings_assets.pipeline.changes.checkouts import checkouts_of
from learnings_assets.repositories.contents import first_written, texts_at
from learnings_assets.repositories.log import read_history
from learnings_assets.settings import Settings
from learnings_assets.warehouse.database import Warehouse


class _Proposing(Struct):
    pattern_id: str
    lines: tuple[str, ...]
    projects: tuple[str, ...]
    agents: list[str]
    file: str  # that said it, as last recorded


def files_of(settings: Settings, projects: Sequence[str], namings: Sequence[Naming]) -> list[InstructionFile]:
    """Return a project's instruction files, or for several the user's own, existing or not.

    A file that the working tree lacks is read from the default branch.
    """
    if len(projects) > 1:
        return _global_files(settings)
    for root in checkouts_of(settings, projects[0], namings):
        landed: dict[str, str] = {}
        with suppress(GitError):
            for tip in read_history(root, 2**32).tips[:1]:
                landed = texts_at(root, tip, NAMES)
        return [_read(root, name, settings.zone, landed.get(name)) for name in NAMES]
    return [InstructionFile("", name, None) for name in NAMES]


def _global_files(settings: Settings) -> list[InstructionFile]:
    return [
        _read(folder, name, settings.zone, None, agent)
        if settings.read_agent_folders
        else InstructionFile("", name, None, agent=agent)
        for agent, folder, name in (
            ("claude-code", claude_folder(), "CLAUDE.md"),
            ("codex", codex_folder(), "AGENTS.md"),
        )
    ]


def _read(folder: Path, name: str, zone: tzinfo, otherwise: str | None, agent: str = "") -> InstructionFile:
    file = folder / name
    with suppress(OSError, MalformedError):
        if file.is_symlink() and not agent:  # git patches what it leads to, which may be anything
            return InstructionFile(to_text(folder), name, to_text(file.readlink()))
        text, day = decode(read_limited(file)), local_day(int(file.stat().st_mtime), zone)
        return InstructionFile(to_text(folder), name, text, day, agent)
    return InstructionFile(to_text(folder), name, otherwise, None, agent)


def proposals(
    settings: Settings, tables: Warehouse
) -> dict[str, tuple[Proposal, list[InstructionFile], _Proposing]]:
    """Return each open pattern's proposal, with all the files that may say it."""
    if not tables.rows("patterns/select_catalogue"):
        return {}
    namings = tables.select(Naming, "transcripts/select_namings")
    files_for, own = (
        cache(lambda projects: files_of(settings, projects, namings)),
        cache(lambda: _global_files(settings)),
    )
    return {
        one.pattern_id: (
            Proposal(chosen_file(files_for(one.projects), one.agents), one.lines),
            [*files_for(one.projects), *own()],
            one,
        )
        for one in tables.select(_Proposing, "patterns/select_proposals")
    }


def notice_adoptions(home: Home) -> dict[str, Proposal]:
    """Record which proposals an instruction file has taken up or dropped, and return the others."""
    with home.database.tables() as tables:
        found = proposals(home.settings, tables)
    unsaid, today = {}, home.clock.today
    for pattern_id, (proposal, files, known) in found.items():
        saying = [
            (file, said)
            for file in files
            for line in proposal.lines
            if (said := passage_saying(line, file.text or ""))
        ]
        if saying and not known.file:
            file, said = saying[0]
            day = min(_written_on(file, said, home.settings.zone) or today, today)
            home.ledger.record([Adoption(pattern_id, file.label, redact(one_line(said, 300)), day)])
        elif not saying and known.file and proposal.file.folder:
            home.ledger.record([Adoption(pattern_id, "", "", today)])
        if not saying:
            unsaid[pattern_id] = proposal
    return unsaid


def _written_on(file: InstructionFile, said: str, zone: tzinfo) -> date | None:
    at = None if file.agent else first_written(to_path(file.folder), file.name, said[:40])
    return local_day(at, zone) if at else file.changed_on
