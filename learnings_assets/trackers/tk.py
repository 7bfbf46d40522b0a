"""Reads and writes tickets in tk's format, in a checkout or in the archive. It never runs tk or commits."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from frontmatter import Post, dumps
from frontmatter.default_handlers import BaseHandler

from learnings_assets.domain.errors import MalformedError
from learnings_assets.domain.text.markdown import inert, plain
from learnings_assets.domain.text.redaction import redact
from learnings_assets.domain.text.strings import printable
from learnings_assets.domain.tickets.tracker import Existing, TrackerError, closed_status
from learnings_assets.domain.tickets.wording import signature
from learnings_assets.files import (
    TEMPORARY_SUFFIX,
    decode,
    edit_text,
    read_limited,
    to_path,
    to_text,
    write_atomically,
)
from learnings_assets.frontmatter import partition
from learnings_assets.git import ask_git

_CLOSED = ("closed", "done")


class _TkHandler(BaseHandler):
    """Reads and writes `name: value` lines, as the bash tk does. They are not always valid YAML."""

    FM_BOUNDARY = re.compile(r"\A---[ \t]*\n|(?<=\n)---")
    START_DELIMITER = END_DELIMITER = "---"

    def load(self, fm: str) -> dict[str, str]:
        lines = reversed(re.findall(r"(?m)^([\w-]+):(.*)", fm))  # the first of a name wins
        return {name.lower(): value.strip(" \t'\"") for name, value in lines}

    def export(self, metadata: dict[str, object], **kwargs: object) -> str:
        """Nothing is quoted, so no value may hold a user's text."""
        return "\n".join(f"{name}: {value}" for name, value in metadata.items())


_HANDLER = _TkHandler()


def _parse(text: str) -> tuple[dict[str, str], str]:
    """A ticket's fields and its body."""
    parts = partition(text, _HANDLER)
    return _HANDLER.load(parts.header), parts.body


def _is_closed(fields: dict[str, str]) -> bool:
    return fields.get("status", "").lower() in _CLOSED


def _indented(body: str) -> str:
    """Indents each line that the bash tk would take for frontmatter, wherever it stands."""
    return re.sub(r"(?m)^(?=---$|[\w-]+:)", " ", body)


def _timestamp(now: datetime) -> str:
    return f"{now.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


class TkFolder:
    """A tracker that is a folder with one Markdown file for each ticket."""

    is_public = False

    def __init__(self, folder: Path, archive: Path | None = None) -> None:
        """A folder in the `archive` is created when it is needed. Any other must exist."""
        self.folder, self.archive = folder, archive
        self.address = to_text(folder.relative_to(archive) if archive else folder)

    @contextmanager
    def _as_tracker_errors(self) -> Iterator[None]:
        if not self.archive and not self.folder.is_dir():
            raise TrackerError(f"{self.folder} is missing")
        try:
            yield
        except OSError as error:
            raise TrackerError(f"{self.folder} cannot be used ({error.strerror})") from None

    def _file(self, ticket_id: str) -> Path:
        return self.folder / to_path(f"{ticket_id}.md")

    def _existing(self, file: Path, text: str) -> Existing:
        ticket_id, (fields, body) = to_text(file.stem), _parse(text)
        title = re.search(r"(?m)^#[^\S\n]+(.+)", body)
        tags = fields.get("tags", "").split(",")
        return Existing(
            ticket_id,
            redact(plain(title[1] if title else fields.get("title", ""))),
            closed_status(tags) if _is_closed(fields) else "open",
            self.address,
            to_text(file.relative_to(self.archive) if self.archive else file),
            ticket_id if fields.get("external-ref", "").startswith("learnings-") else "",
            tuple(filter(None, (tag.strip(" []'\"") for tag in tags))),
        )

    def tickets(self) -> list[Existing]:
        found = []
        with self._as_tracker_errors():
            for file in sorted(self.folder.iterdir()) if self.folder.exists() else ():
                if file.name.startswith(".") and file.name.endswith(TEMPORARY_SUFFIX):
                    file.unlink()  # ours, from a run that was killed
                elif file.suffix == ".md" and file.name.lower() != "readme.md" and file.is_file():
                    try:
                        found.append(self._existing(file, decode(read_limited(file))))
                    except MalformedError as error:
                        raise TrackerError(f"{file} cannot be read: {error}") from None
        return found

    def closed_at(self, ticket: Existing) -> datetime:
        """Estimates when a ticket was closed: the earlier of its last change and the closing commit."""
        file = self._file(ticket.id)
        with self._as_tracker_errors():
            moments = [file.stat().st_mtime]
        name = f"./{ticket.id}.md"
        committed = "\n".join(ask_git(self.folder, "show", f"HEAD:{name}")).replace("\r", "")
        if _is_closed(_parse(committed.lstrip("\ufeff"))[0]):
            moments += map(int, ask_git(self.folder, "log", "-1", "--format=%at", "-G^status:", "--", name))
        return datetime.fromtimestamp(int(min(moments)), UTC)

    def create(self, key: str, title: str, body: str, tags: Sequence[str], now: datetime) -> Existing:
        header = Post("")
        header.metadata = {
            "id": key,
            "status": "open",
            "deps": "[]",
            "links": "[]",
            "created": _timestamp(now),
            "type": tags[0],
            "priority": 2,
            "external-ref": f"learnings-{key}",
            "tags": f"[{', '.join(tags[1:])}]",
        }
        text = printable(f"{dumps(header, _HANDLER)}\n# {inert(title)}\n\n{_indented(body)}\n")
        with self._as_tracker_errors():
            if not self._file(key).exists():
                mode = None if self.archive else self.folder.stat().st_mode & 0o666
                write_atomically(self._file(key), text, mode)
        return self._existing(self._file(key), text)

    def has_note(self, ticket: Existing, key: str) -> bool:
        with self._as_tracker_errors():
            return signature(key) in decode(self._file(ticket.id).read_bytes())

    def add_note(self, ticket: Existing, body: str, now: datetime) -> None:
        def noted(text: str) -> str:
            heading = "" if re.search(r"(?m)^## Notes", text) else "## Notes\n\n"
            return f"{text.rstrip()}\n\n{heading}**{_timestamp(now)}**\n\n{printable(_indented(body))}\n"

        with self._as_tracker_errors():
            file, before = self._file(ticket.id), self._file(ticket.id).stat()
            edit_text(file, noted)
            if ticket.status != "open":  # or it would look closed just now; its size shows the change
                os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))

    def reopen(self, ticket: Existing) -> None:
        with self._as_tracker_errors():
            edit_text(
                self._file(ticket.id), lambda text: re.sub("(?mi)^status:.*", "status: open", text, count=1)
            )
