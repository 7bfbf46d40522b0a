"""Finds the transcripts on this machine, by offering each file to the agents' sources."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from learnings_assets.domain.sessions.copies import original_name
from learnings_assets.files import to_text
from learnings_assets.settings import Settings
from learnings_assets.transcripts import agents
from learnings_assets.transcripts.agents.documents import UNKNOWN
from learnings_assets.transcripts.source import Transcript

OnError = Callable[[OSError], None]


def transcript_folders(settings: Settings, claude_folders: Sequence[Path] = ()) -> list[Path]:
    """Where transcripts are looked for: each agent's usual folders, then those that the settings add.

    `claude_folders` are config folders that Claude Code has used, whatever the environment says now.
    """
    sources = agents.SOURCES if settings.read_agent_folders else []
    usual = [folder for source in sources for folder in source.usual_folders()]
    usual += [folder / "projects" for folder in claude_folders if settings.read_agent_folders]
    return [folder.expanduser() for folder in [*usual, *map(Path, settings.transcript_folders)]]


def find_transcripts(
    folders: Sequence[Path], on_error: OnError, handed: Sequence[Path] = ()
) -> Iterator[Transcript]:
    """Yield the transcripts under the folders, and those of the files that hooks have handed over.

    A handed file may lie outside the folders, when its client has another config folder.
    """
    known = [folder.resolve() for folder in folders]
    outside = [path for path in handed if not any(map(path.resolve().is_relative_to, known))]
    related = [
        folder for path in outside for source in agents.SOURCES for folder in source.related_folders(path)
    ]
    for file in _files_under([*folders, *related], on_error):
        yield from _transcripts_in(file, on_error)
    for path in filter(Path.is_file, outside):
        yield from _transcripts_in(str(path), on_error)


def with_copies_marked(transcripts: Sequence[Transcript], folders: Sequence[Path]) -> list[Transcript]:
    """Mark the copies of transcripts. An original is in the earliest folder, with the shortest path."""
    roots = [f"{folder.absolute()}/" for folder in folders]

    def distance(transcript: Transcript) -> tuple[int, int]:
        inside = (number for number, root in enumerate(roots) if transcript.file.startswith(root))
        return next(inside, len(roots)), len(transcript.file)

    alike = defaultdict(list)
    for transcript in transcripts:
        alike[original_name(transcript.name)].append(transcript)
    copies = {t.name for same in alike.values() if same[1:] for t in sorted(same, key=distance)[1:]}
    return [replace(t, is_copy=True) if t.name in copies else t for t in transcripts]


def _transcripts_in(file: str, on_error: OnError) -> list[Transcript]:
    try:
        for source in (*agents.SOURCES, UNKNOWN):
            if found := list(source.transcripts_in(file)):
                return found
    except OSError as error:
        on_error(error)
    except Exception as error:  # such as a damaged database, which must not hide the other files
        on_error(OSError(f"{to_text(file)}: {error}"))
    return []


def _files_under(folders: Iterable[Path], on_error: OnError) -> Iterator[str]:
    """Yield the regular files, visiting a folder once however many links or settings lead to it."""
    waiting = [folder.absolute() for folder in folders]
    visited = set()
    while waiting:
        folder = waiting.pop()
        try:
            if not folder.exists() or (real := folder.resolve()) in visited:
                continue
            visited.add(real)
            if not folder.is_dir():
                yield from [str(folder)] * folder.is_file()
                continue
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            on_error(error)
            continue
        for entry in entries:
            try:
                if entry.is_dir():
                    waiting.append(Path(entry.path))
                elif entry.is_file():
                    yield entry.path
            except OSError as error:
                on_error(error)
