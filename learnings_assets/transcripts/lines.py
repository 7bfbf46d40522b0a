"""Streams the records of a JSONL file. A damaged line costs that line and nothing else."""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, TypeVar, cast

import msgspec

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

COMPRESSED = ".zst"
UNPACKING_ERRORS = (zstd.ZstdError, EOFError)
MAX_LINE_BYTES = 32 * 2**20  # salvaging a line can take ten times its size
_MAX_SALVAGE_TRIES = 200
_RECORD_START = re.compile(r'\{\s*"(?:parentUuid|type|timestamp|uuid|sessionId)"')
_GAP = re.compile(r"[\ufeff\0 \t\r\n]*")
_MAX_ODD_FIELDS = 20
_ODD_FIELD = re.compile(r" - at `\$(\S+)`$")
_STEP = re.compile(r"\.(\w+)|\[(\d+)\]")
_SURROGATE = re.compile(r"\\(?:\\|ud[89ab]..\\ud[c-f]..|(ud[89a-f]..))")
_LENIENT = json.JSONDecoder(strict=False, parse_constant=lambda _: None)

Record = TypeVar("Record")


def opened(path: Path) -> BinaryIO:
    """Open a file for reading. A compressed one is unpacked as it is read, and offsets count that way."""
    return cast(BinaryIO, zstd.open(path)) if path.suffix == COMPRESSED else path.open("rb", buffering=2**18)


def whole_lines(path: Path, offset: int) -> Iterator[tuple[bytes | None, int]]:
    """Yield each line from `offset` with the offset that follows it. A line over the limit is None.

    A last line with no line end is left for next time, unless it is a complete record. All that
    cannot be unpacked is one more None.
    """
    end = offset
    try:
        for line, end in _whole_lines(path, offset):
            yield line, end
    except UNPACKING_ERRORS:
        yield None, end + 1  # no cursor there will fit the file once it is whole


def _whole_lines(path: Path, offset: int) -> Iterator[tuple[bytes | None, int]]:
    with opened(path) as file:
        file.seek(offset)
        while line := file.readline(MAX_LINE_BYTES):
            offset += len(line)
            if line.endswith(b"\n"):
                yield line, offset
            elif len(line) == MAX_LINE_BYTES:
                if not _skip_rest_of_line(file):
                    return
                offset = file.tell()
                yield None, offset
            elif _is_complete(line):
                yield line, offset
            else:
                return


def _skip_rest_of_line(file: BinaryIO) -> bool:
    """Move past the current line, and return whether it has an end."""
    while (rest := file.readline(2**20)) and not rest.endswith(b"\n"):
        pass
    return bool(rest)


def _is_complete(line: bytes) -> bool:
    if not line.rstrip().endswith(b"}"):
        return False
    objects, is_whole = _salvage(line)
    return is_whole and bool(objects)


def decode(line: bytes, decoder: msgspec.json.Decoder[Record]) -> tuple[list[Record], bool]:
    """Return the records on a line, and whether all of the line could be decoded."""
    try:
        return [decoder.decode(line)], True
    except (ValueError, RecursionError):
        objects, is_whole = _salvage(line)
    records = []
    for found in objects:
        for _ in range(_MAX_ODD_FIELDS):
            try:
                records.append(decoder.decode(_encoded(found)))
                break
            except (ValueError, RecursionError) as error:
                is_whole = False
                if not _drop_odd_field(found, error):
                    break
    return records, is_whole


def _encoded(record: dict[str, Any]) -> bytes:
    """Encode a record without the lone surrogates that msgspec refuses. As ASCII, a long text stays small."""
    return _SURROGATE.sub(lambda found: "?" if found[1] else found[0], json.dumps(record)).encode()


def _drop_odd_field(record: dict[str, Any], error: Exception) -> bool:
    """Remove the value of the wrong type that `error` points at, so that the rest can be read."""
    if not (path := _ODD_FIELD.search(str(error))):
        return False
    *steps, last = [name or int(index) for name, index in _STEP.findall(path[1])]
    holder: Any = record
    for step in steps:
        holder = holder[step]
    del holder[last]
    return True


def _salvage(line: bytes) -> tuple[list[dict[str, Any]], bool]:
    """Decode a line with bad UTF-8, several objects, or a record that is cut off by the next one."""
    text = line.decode(errors="replace")
    objects, is_whole, position, failures = [], True, _past_gap(text, 0), 0
    while position < len(text) and failures < _MAX_SALVAGE_TRIES:
        try:
            found, end = _LENIENT.raw_decode(text, position)
        except (ValueError, RecursionError):
            found, end = None, position + 1
        end = _past_gap(text, end)
        # A broken record can hold whole ones, such as a subagent's. Those are followed by more of it.
        if isinstance(found, dict) and (is_whole or ("timestamp" in found and text[end : end + 1] in "{")):
            objects.append(found)
            position = end
            continue
        is_whole, failures = False, failures + 1
        following = _RECORD_START.search(text, end)
        position = following.start() if following else len(text)
    return objects, is_whole


def _past_gap(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position
