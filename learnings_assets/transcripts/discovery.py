"""Finds the transcripts on this machine, by offering each file to the agents' sources."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from learnings_assets.files import to_text
from learnings_assets.settings import Settings
from learnings_assets.transcripts import agents
from learnings_assets.transcripts.source import Transcript

OnError = Callable[[OSError], None]


def transcript_folders(settings: Settings) -> list[Path]:
    """Where transcripts are looked for: each agent's usual folders, then those that the settings add."""
    sources = agents.SOURCES if settings.read_agent_folders else []
    usual = [folder for source in sources for folder in source.usual_folders()]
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


def _transcripts_in(file: str, on_error: OnError) -> list[Transcript]:
    try:
        for source in agents.SOURCES:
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
            if not folder.is_dir() or (real := folder.resolve()) in visited:
                continue
            visited.add(real)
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
