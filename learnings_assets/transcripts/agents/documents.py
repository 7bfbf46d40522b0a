"""The source for sessions that are kept as one JSON document, which is read whole whenever it changes."""

import json
import os
import re
from pathlib import Path
from typing import Any

from learnings_assets.domain.errors import MalformedError
from learnings_assets.files import decode, read_limited
from learnings_assets.transcripts.source import Batch, Faults, Source, Transcript

_MAX_MB = 500
# Any JSON file but a subagent's note. Entire stores a document under the name of a log.
_NAME = re.compile(r"(?<!\.meta)\.json$|/(?:full|ses_\w+)\.jsonl$")
_TOOLS_OUTPUT = re.compile(r"/tool-(?:results|outputs)/|/session-state/[^/]+/[^/]+/")
_HEAD_BYTES = 2**14
# Agents' folders hold many JSON files. Only one with a person's message is worth a warning.
_CONVERSATION = re.compile(rb'(?s).*?"(?:role|sender|speaker|author)": ?"(?:user|human)"', re.IGNORECASE)


class Document(Transcript, frozen=True):
    def content(self) -> Any:
        try:
            return json.loads(decode(read_limited(self.file, _MAX_MB)))
        except ValueError as error:
            raise MalformedError(f"it is not whole JSON ({error})") from None


class DocumentSource(Source):
    """Finds the documents whose start matches `header`."""

    def __init__(self, kind: type[Transcript], header: re.Pattern[bytes]) -> None:
        self._kind, self._header = kind, header

    def usual_folders(self) -> list[Path]:
        return []

    def transcripts_in(self, file: str) -> list[Transcript]:
        if not _NAME.search(file, max(0, file.rfind("/"))) or _TOOLS_OUTPUT.search(file):
            return []
        with Path(file).open("rb") as opened:
            stat, head = os.fstat(opened.fileno()), opened.read(_HEAD_BYTES)
        is_ours = self._header.match(head.replace(b"\0", b""))  # which UTF-16 has between ASCII letters
        return [self._kind(file, stat.st_size, stat.st_mtime_ns)] if is_ours else []


class UnknownDocument(Transcript, frozen=True):
    """A conversation in no known agent's format. It has no events, and is named when it is first found."""

    def read(self, cursor: bytes | None) -> Batch:
        return Batch([], b"named", faults=Faults(is_foreign=cursor != b"named"))


UNKNOWN = DocumentSource(UnknownDocument, _CONVERSATION)
