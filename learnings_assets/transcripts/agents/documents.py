"""The source for sessions that are kept as one JSON document, which is read whole whenever it changes."""

import json
import os
import re
from pathlib import Path
from typing import Any

from learnings_assets.domain.errors import MalformedError
from learnings_assets.files import decode, read_limited
from learnings_assets.transcripts.source import Source, Transcript

_MAX_MB = 500
# Any JSON file but a subagent's note. Entire stores a document under the name of a log.
_NAME = re.compile(r"(?<!\.meta)\.json$|/(?:full|ses_\w+)\.jsonl$")


class Document(Transcript, frozen=True):
    def content(self) -> Any:
        try:
            return json.loads(decode(read_limited(self.file, _MAX_MB)))
        except ValueError as error:
            raise MalformedError(f"it is not whole JSON ({error})") from None


class DocumentSource(Source):
    """Finds the documents whose start matches `header`."""

    def __init__(self, kind: type[Document], header: re.Pattern[bytes]) -> None:
        self._kind, self._header = kind, header

    def usual_folders(self) -> list[Path]:
        return []

    def transcripts_in(self, file: str) -> list[Transcript]:
        if not _NAME.search(file, max(0, file.rfind("/"))):
            return []
        with Path(file).open("rb") as opened:
            stat, is_ours = os.fstat(opened.fileno()), self._header.match(opened.read(1024))
        return [self._kind(file, stat.st_size, stat.st_mtime_ns)] if is_ours else []
