"""Streams the records of a JSONL file. A damaged line costs that line and nothing else."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import msgspec

MAX_LINE_BYTES = 48 * 2**20
_MAX_SALVAGE_TRIES = 200
_RECORD_START = re.compile(r'\{\s*"(?:parentUuid|type|timestamp|uuid|sessionId)"')
_LENIENT = json.JSONDecoder(strict=False)

Record = TypeVar("Record")


def whole_lines(path: Path, offset: int) -> Iterator[tuple[bytes | None, int]]:
    """Each line from `offset`, None if it is over the limit, with the offset that follows it.

    A last line with no line end is left for next time, unless it is a complete record.
    """
    with path.open("rb", buffering=2**18) as file:
        file.seek(offset)
        while line := file.readline(MAX_LINE_BYTES):
            offset += len(line)
            if line.endswith(b"\n"):
                yield line, offset
            elif len(line) == MAX_LINE_BYTES:
                _skip_rest_of_line(file)
                offset = file.tell()
                yield None, offset
            elif _is_complete(line):
                yield line, offset
            else:
                return


def _skip_rest_of_line(file: BinaryIO) -> None:
    while (rest := file.readline(2**20)) and not rest.endswith(b"\n"):
        pass


def _is_complete(line: bytes) -> bool:
    objects, is_whole = _salvage(line)
    return is_whole and bool(objects)


def decode(line: bytes, decoder: msgspec.json.Decoder[Record]) -> tuple[list[Record], bool]:
    """The records on a line, and whether that is all of it."""
    try:
        return [decoder.decode(line)], True
    except (ValueError, RecursionError):
        objects, is_whole = _salvage(line)
    records = []
    for found in objects:
        try:  # encoding drops the lone surrogates that the fast decoder refuses
            records.append(decoder.decode(json.dumps(found, ensure_ascii=False).encode(errors="replace")))
        except (ValueError, RecursionError):
            is_whole = False
    return records, is_whole


def _salvage(line: bytes) -> tuple[list[dict[str, Any]], bool]:
    """Reads past bad UTF-8, several objects on a line, and a record cut off by the next one."""
    text = line.decode(errors="replace").strip("\ufeff\0 \t\r\n")
    objects, is_whole, position, failures = [], True, 0, 0
    while position < len(text) and failures < _MAX_SALVAGE_TRIES:
        try:
            found, end = _LENIENT.raw_decode(text, position)
        except (ValueError, RecursionError):
            found, end = None, position + 1
        # After damage, an object without a time is likelier a piece of the broken record than a record.
        if isinstance(found, dict) and (is_whole or "timestamp" in found):
            objects.append(found)
            position = len(text) - len(text[end:].lstrip("\0 \t"))
            continue
        is_whole, failures = False, failures + 1
        following = _RECORD_START.search(text, end)
        position = following.start() if following else len(text)
    return objects, is_whole
