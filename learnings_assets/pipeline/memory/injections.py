"""Reads the log that hooks keep of what they injected."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from learnings_assets.recall.log import FOLDER


class Injection(Struct, frozen=True):
    at: int
    session_id: str
    entries: tuple[str, ...] = ()
    holdout_share: float = 0
    is_withheld: bool = False


_DECODER = msgspec.json.Decoder(Injection)


def injections(home: Path) -> Iterator[Injection]:
    for file in sorted((home / FOLDER).glob("*.jsonl")):
        for line in file.read_bytes().splitlines():
            with suppress(msgspec.DecodeError):
                yield _DECODER.decode(line)
