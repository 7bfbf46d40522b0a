"""Finds transcript files, and tells whose they are."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from learnings_assets.domain.sessions.events import Place
from learnings_assets.files import to_text
from learnings_assets.transcripts.agents.claude_code import ClaudeReader
from learnings_assets.transcripts.agents.codex import CodexReader
from learnings_assets.transcripts.condense import NAME, condense
from learnings_assets.transcripts.lines import whole_lines
from learnings_assets.transcripts.reader import seconds_of

AnyReader = ClaudeReader | CodexReader
_PEEK_BYTES = 2**16
_TIMESTAMP = re.compile(rb'"timestamp": ?"([^"]{10,40})"')
_CODEX_RECORD = re.compile(rb'"type": ?"(?:session_meta|response_item|event_msg)", ?"payload"')
_ROLLOUT_PREFIX = re.compile(r"^rollout-(?:[\d-]{10}T[\d-]{8}-)?")


def _times(content: bytes) -> Iterator[str]:
    return filter(seconds_of, (found[1].decode("latin-1") for found in _TIMESTAMP.finditer(content)))


class Transcript(Struct, frozen=True):
    file: str  # making a Path for each of thousands would take longer than finding them
    size: int
    modified_ns: int

    @property
    def path(self) -> Path:
        return Path(self.file)

    @property
    def name(self) -> str:
        return to_text(self.file)

    def peek(self, offset: int = 0, size: int = _PEEK_BYTES) -> bytes:
        try:
            with self.path.open("rb") as file:
                file.seek(max(0, offset))
                return file.read(size)
        except OSError:
            return b""  # reported when the file is read

    def began_at(self) -> int:
        return seconds_of(next(_times(self.peek()), None)) or self.modified_ns // 10**9

    def place(self) -> Place | None:
        """Where it began, without storing anything."""
        reader = self.new_reader()
        with suppress(OSError):
            for line, _ in whole_lines(self.path, 0):
                if found := next((event.place for _, event in reader.read(line) if event.place), None):
                    return found
        return None

    def seniority(self) -> tuple[bool, bool, str, str, str]:
        """Sorts an original before its forks and subagents, to credit it with the turns they share."""
        head, tail = self.peek(), self.peek(self.size - _PEEK_BYTES)
        is_subagent, is_fork = self.path.name.startswith("agent-"), b'"forkedFrom":' in head
        return is_subagent, is_fork, next(_times(head), ""), max(_times(tail), default=""), self.name

    def new_reader(self) -> AnyReader:
        stem, began = to_text(self.path.stem), self.began_at()
        if stem.startswith("rollout-") or _CODEX_RECORD.search(self.peek(size=4096)):
            return CodexReader(transcript=self.name, session_id=_ROLLOUT_PREFIX.sub("", stem), at=began)
        subagent = self._subagent_name() if stem.startswith("agent-") else ""
        return ClaudeReader(transcript=self.name, session_id=stem, at=began, file_subagent=subagent)

    def _subagent_name(self) -> str:
        try:
            meta = json.loads(self.path.with_suffix(".meta.json").read_bytes())
            return condense(meta.get("name") or meta.get("agentType"), NAME) or "subagent"
        except (OSError, ValueError, AttributeError, RecursionError):
            return "subagent"


def find_transcripts(folders: Iterable[Path], on_error: Callable[[OSError], None]) -> Iterator[Transcript]:
    """Every `.jsonl` file under the folders, once however many links or settings lead to it."""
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
                elif entry.name.endswith(".jsonl") and entry.is_file() and (stat := entry.stat()).st_size:
                    yield Transcript(entry.path, stat.st_size, stat.st_mtime_ns)
                elif entry.name.endswith(".jsonl.zst"):
                    on_error(OSError(f"{to_text(entry.path)} is compressed; unpack it with `zstd -d`"))
            except OSError as error:
                on_error(error)
