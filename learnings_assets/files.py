"""Reads people's text files and writes files atomically, the same way in every locale."""

import logging
import os
import re
import stat
import tempfile
import tomllib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from learnings_assets.domain.errors import MalformedError

TEMPORARY_SUFFIX = ".partial"
MAX_FILE_MB = 16
MAX_NESTING = 32
_TOML_COMMENT_OR_STRING = re.compile(r"""#.*|"(?:[^"\\\n]|\\.)*+"?|'[^'\n]*+'?""")
# Tried in this order, after the one that a byte order mark names. Latin-1 accepts any bytes, so UnicodeDammit
# never asks chardet or its like, whose guess would depend on what is installed.
_ENCODINGS = ("utf-8", "windows-1252", "latin-1")
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # it warns of every empty file


def to_path(text: str) -> Path:
    """The path whose bytes are `text` in UTF-8, also where the locale is another."""
    return Path(os.fsdecode(text.encode()))


def to_text(path: str | Path) -> str:
    """A path as text, with its bytes read as UTF-8. The inverse of `to_path`."""
    text = os.fspath(path)
    return text if text.isascii() else os.fsencode(text).decode(errors="replace")


class SavedText(NamedTuple):
    """A file's text with its own line ends, and how it was encoded."""

    text: str
    encoding: str
    byte_order_mark: bytes

    @property
    def line_end(self) -> str:
        return next((end for end in ("\r\n", "\n", "\r") if end in self.text), "\n")

    def encode(self, text: str) -> bytes:
        """Encodes `text` as this file was encoded, or in UTF-8 if that encoding lacks a character of it."""
        try:
            return self.byte_order_mark + text.encode(self.encoding)
        except UnicodeEncodeError:
            return text.encode()


def decode_as_saved(content: bytes) -> SavedText:
    """Decodes any bytes, so that `SavedText.encode` gives the same bytes back."""
    from bs4.dammit import UnicodeDammit  # takes 60 ms, which `--help` need not wait for

    found = UnicodeDammit(content, user_encodings=_ENCODINGS)
    assert found.unicode_markup is not None and found.original_encoding
    return SavedText(found.unicode_markup, found.original_encoding, content.removesuffix(found.markup))


def decode(content: bytes) -> str:
    """A text file's content, with Unix line ends and no byte order mark. A binary file is malformed."""
    text = decode_as_saved(content).text.lstrip("\ufeff")  # some tools add a second mark
    if "\0" in text:
        raise MalformedError("it is not a text file")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_limited(path: str | Path, limit_mb: int = MAX_FILE_MB) -> bytes:
    """Reads a regular file of at most `limit_mb`. A pipe or a device is not opened, as it may never end."""
    found = os.stat(path)  # noqa: PTH116
    if not stat.S_ISREG(found.st_mode):
        raise MalformedError("it is not a regular file")
    if found.st_size > limit_mb * 2**20:
        raise MalformedError(f"it is over the limit of {limit_mb} MB")
    with open(path, "rb") as file:  # noqa: PTH123
        return file.read()


def parse_toml(content: bytes) -> dict[str, Any]:
    """Parses a TOML file that is nested at most `MAX_NESTING` levels.

    tomllib recurses on brackets, and takes quadratic time and memory on a key with many dots.
    """
    text, depth, dots = decode(content), 0, 0
    for mark in re.findall(r"[][{}.,=\n]", _TOML_COMMENT_OR_STRING.sub("", text)):
        depth += (mark in "[{") - (mark in "]}")
        dots = dots + 1 if mark == "." else 0
        if max(depth, dots) > MAX_NESTING:
            raise MalformedError(f"it is nested over the limit of {MAX_NESTING} levels")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise MalformedError(f"it is not valid TOML: {error}") from None


def write_atomically(path: Path, content: str | bytes, mode: int | None = None) -> bool:
    """Writes a file so that readers never see a part of it. Returns whether its content changed."""
    content = content.encode() if isinstance(content, str) else content
    if path.is_file() and path.read_bytes() == content:
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, temporary = tempfile.mkstemp(TEMPORARY_SUFFIX, ".", path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            if mode is not None:
                os.fchmod(descriptor, mode)
        Path(temporary).replace(path)
    finally:
        Path(temporary).unlink(missing_ok=True)
    return True


def remove_temporaries(folder: Path) -> None:
    """Deletes the temporary files that killed writers left. Call it only while nobody writes there."""
    for file in folder.rglob(f".*{TEMPORARY_SUFFIX}"):
        file.unlink()


def edit_text(path: Path, change: Callable[[str], str]) -> bool:
    """Changes a person's file, and keeps its encoding, line ends, permissions and any link to it."""
    path = path.resolve()
    content = path.read_bytes()
    if (text := change(before := decode(content))) == before:
        return False
    saved = decode_as_saved(content)
    content = saved.encode(text.replace("\n", saved.line_end))
    return write_atomically(path, content, path.stat().st_mode & 0o777)


def bundled_folder(name: str) -> Path:
    """Finds `sql` or `prompts`, which are inside the package in a wheel and beside it in a checkout."""
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parent / name


@cache
def bundled(folder: str, name: str) -> str:
    """The text of a file in `sql` or `prompts`."""
    return (bundled_folder(folder) / name).read_text("utf-8")
