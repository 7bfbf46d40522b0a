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
    glimpsed: tuple[str, ...] = ()
    holdout_share: float = 0
    is_withheld: bool = False


_DECODER = msgspec.json.Decoder(Injection)


def injections(home_folder: Path) -> Iterator[Injection]:
    """Yield the logged injections. Damaged lines are skipped."""
    for file in sorted((home_folder / FOLDER).glob("*.jsonl")):
        for line in file.read_bytes().splitlines():
            with suppress(msgspec.DecodeError):
                yield _DECODER.decode(line)
