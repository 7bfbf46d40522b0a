"""A folder of tickets in tk's format, in a checkout or in the archive. It never runs tk, nor commits."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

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
from learnings_assets.git import ask_git

_HEAD = re.compile(r"\s*---[ \t]*\n(.*?)^---", re.DOTALL | re.MULTILINE)
# The bash tk takes such a line for frontmatter, wherever it stands.
_TRAP = re.compile(r"(?m)^(?=---$|[\w-]+:)")
_CLOSED = ("closed", "done")


def _field(text: str, name: str) -> str:
    head = _HEAD.match(text)
    found = head and re.search(rf"(?mi)^{name}:(.*)", head[1])
    return found[1].strip(" \t'\"") if found else ""


def _stamp(now: datetime) -> str:
    return f"{now.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


class TkFolder:
    is_public = False

    def __init__(self, folder: Path, archive: Path | None = None) -> None:
        """One in the `archive` is created when it is needed. Any other must exist."""
        self.folder, self.archive = folder, archive
        self.address = to_text(folder.relative_to(archive) if archive else folder)

    @contextmanager
    def _using(self) -> Iterator[None]:
        if not self.archive and not self.folder.is_dir():
            raise TrackerError(f"{self.folder} is missing")
        try:
            yield
        except OSError as error:
            raise TrackerError(f"{self.folder} cannot be used ({error.strerror})") from None

    def _file(self, ticket_id: str) -> Path:
        return self.folder / to_path(f"{ticket_id}.md")

    def _existing(self, file: Path, text: str) -> Existing:
        ticket_id, head = to_text(file.stem), _HEAD.match(text)
        title = re.search(r"(?m)^#[^\S\n]+(.+)", text[head.end() if head else 0 :])
        is_closed = _field(text, "status").lower() in _CLOSED
        return Existing(
            ticket_id,
            redact(plain(title[1] if title else _field(text, "title"))),
            closed_status(_field(text, "tags").split(",")) if is_closed else "open",
            self.address,
            to_text(file.relative_to(self.archive) if self.archive else file),
            ticket_id if _field(text, "external-ref").startswith("learnings-") else "",
            tuple(filter(None, (tag.strip(" []'\"") for tag in _field(text, "tags").split(",")))),
        )

    def tickets(self) -> list[Existing]:
        found = []
        with self._using():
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
        """tk does not record it. It was no later than the last change, nor than the commit that closed it."""
        file = self._file(ticket.id)
        with self._using():
            moments = [file.stat().st_mtime]
        name = f"./{ticket.id}.md"
        committed = "\n".join(ask_git(self.folder, "show", f"HEAD:{name}")).replace("\r", "")
        if _field(committed.lstrip("\ufeff"), "status").lower() in _CLOSED:
            moments += map(int, ask_git(self.folder, "log", "-1", "--format=%at", "-G^status:", "--", name))
        return datetime.fromtimestamp(int(min(moments)), UTC)

    def create(self, key: str, title: str, body: str, tags: Sequence[str], now: datetime) -> Existing:
        # The bash tk reads this by lines, so no value is quoted, and none holds a user's text.
        fields = {
            "id": key,
            "status": "open",
            "deps": "[]",
            "links": "[]",
            "created": _stamp(now),
            "type": tags[0],
            "priority": 2,
            "external-ref": f"learnings-{key}",
            "tags": f"[{', '.join(tags[1:])}]",
        }
        head = "".join(f"{name}: {value}\n" for name, value in fields.items())
        text = printable(f"---\n{head}---\n# {inert(title)}\n\n{_TRAP.sub(' ', body)}\n")
        with self._using():
            if not self._file(key).exists():
                mode = None if self.archive else self.folder.stat().st_mode & 0o666
                write_atomically(self._file(key), text, mode)
        return self._existing(self._file(key), text)

    def has_note(self, ticket: Existing, key: str) -> bool:
        with self._using():
            return signature(key) in decode(self._file(ticket.id).read_bytes())

    def add_note(self, ticket: Existing, body: str, now: datetime) -> None:
        def noted(text: str) -> str:
            heading = "" if re.search(r"(?m)^## Notes", text) else "## Notes\n\n"
            return f"{text.rstrip()}\n\n{heading}**{_stamp(now)}**\n\n{printable(_TRAP.sub(' ', body))}\n"

        with self._using():
            file, before = self._file(ticket.id), self._file(ticket.id).stat()
            edit_text(file, noted)
            if ticket.status != "open":  # or it would look closed just now; its size shows the change
                os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))

    def reopen(self, ticket: Existing) -> None:
        with self._using():
            edit_text(
                self._file(ticket.id), lambda text: re.sub("(?mi)^status:.*", "status: open", text, count=1)
            )
