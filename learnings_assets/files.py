"""Reads people's text files and writes files atomically, the same way in every locale."""

import codecs
import errno
import fcntl
import fnmatch
import logging
import os
import re
import stat
import tempfile
import tomllib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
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
# Windows-1252 that happens to be valid UTF-8: an accented letter that ends a word, and then punctuation.
_PUNCTUATION = rb"[\x85\x91-\x94\x96\x97\x99\xa0\xab\xae\xbb]"
_BY_CHANCE = re.compile(rb"(?:(?<=[A-Z])[\xc3-\xde]|[\xc9\xdf])%b|[\xe0-\xef]%b{2}" % ((_PUNCTUATION,) * 2))
_STRAY = re.compile("[\udc80-\udcff]+")
_MULTIBYTE = re.compile("[^\0-\x7f\udc80-\udcff]")
_SETTLED_NS = 120 * 10**9  # by then the system has put a write on the disk unasked
_unsynced: list[re.Pattern[str]] = []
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
    byte_order_mark: bytes  # a stray byte in UTF-8 is in `text` as a surrogate

    @property
    def line_end(self) -> str:
        return next((end for end in ("\r\n", "\n", "\r") if end in self.text), "\n")

    def encode(self, text: str) -> bytes:
        """Encodes `text` as this file was encoded, or in UTF-8 if that encoding lacks a character of it."""
        try:
            return self.byte_order_mark + text.encode(self.encoding, "surrogateescape")
        except UnicodeEncodeError:
            return text.encode()


def decode_as_saved(content: bytes) -> SavedText:
    """Decodes any bytes, so that `SavedText.encode` gives the same bytes back."""
    if _has_stray_bytes(content):
        mark = codecs.BOM_UTF8 * content.startswith(codecs.BOM_UTF8)
        return SavedText(content.removeprefix(mark).decode(errors="surrogateescape"), "utf-8", mark)
    from bs4.dammit import UnicodeDammit  # takes 60 ms, which `--help` need not wait for

    found = UnicodeDammit(content, user_encodings=_ENCODINGS)
    assert found.unicode_markup is not None and found.original_encoding
    return SavedText(found.unicode_markup, found.original_encoding, content.removesuffix(found.markup))


def _has_stray_bytes(content: bytes) -> bool:
    """Whether it is UTF-8 but for some bytes. In another encoding, next to nothing reads as UTF-8."""
    if content.isascii() or content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return False
    if not (strays := _STRAY.findall(content.decode(errors="surrogateescape"))):
        return False
    characters = _MULTIBYTE.findall(_BY_CHANCE.sub(b"", content).decode(errors="surrogateescape"))
    return content.startswith(codecs.BOM_UTF8) or 4 * len(characters) >= len(strays)


def decode(content: bytes) -> str:
    """A text file's content, with Unix line ends and no byte order mark.

    A binary file is malformed, and so is UTF-8 with a stray byte.
    """
    text = _plain(decode_as_saved(content))
    if stray := _STRAY.search(text):
        line = text.count("\n", 0, stray.start()) + 1
        raise MalformedError(f"it is UTF-8 with a stray byte in line {line}")
    return text


def _plain(saved: SavedText) -> str:
    text = saved.text.lstrip("\ufeff")  # some tools add a second mark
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
    """Writes a file so that readers never see a part of it, and syncs it. Returns whether it changed."""
    content = content.encode() if isinstance(content, str) else content
    if path.is_file() and path.read_bytes() == content:
        return False
    new_folder_count = next(count for count, folder in enumerate(path.parents) if folder.exists())
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, temporary = tempfile.mkstemp(TEMPORARY_SUFFIX, ".", path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            if mode is not None:
                os.fchmod(descriptor, mode)
        if is_synced(path):
            sync(Path(temporary))
        Path(temporary).replace(path)
    finally:
        Path(temporary).unlink(missing_ok=True)
    if is_synced(path):
        for folder in path.parents[: new_folder_count + 1]:
            sync(folder)
    return True


def sync(path: Path) -> None:
    """Waits until a file, or a folder's list of files, is on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
        if hasattr(fcntl, "F_FULLFSYNC"):  # on macOS, fsync leaves it in the drive's cache
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP, errno.ENOTTY):  # some file systems cannot
            raise
    finally:
        os.close(descriptor)


def is_synced(path: Path) -> bool:
    """Whether writes to this file must be synced."""
    return not any(pattern.match(str(path)) for pattern in tuple(_unsynced))


@contextmanager
def unsynced(folder: Path, patterns: Iterable[str]) -> Iterator[None]:
    """Does not sync the files in `folder` that match a pattern, in any thread. `*` also matches a slash."""
    names = "|".join(map(fnmatch.translate, patterns))
    _unsynced.append(pattern := re.compile(f"{re.escape(str(folder))}/(?:{names})"))
    try:
        yield
    finally:
        _unsynced.remove(pattern)


class LastCheck:
    """Tells which files a power cut may have damaged since they were last checked."""

    def __init__(self, stamp: Path) -> None:
        self._stamp = stamp
        self.is_known = stamp.exists()
        self._since = stamp.stat().st_ctime_ns - _SETTLED_NS if self.is_known else 0

    def covers(self, found: os.stat_result) -> bool:
        """Whether the file was on the disk by the last check, and has not changed since."""
        return found.st_ctime_ns < self._since

    def forget(self) -> None:
        self._stamp.unlink(missing_ok=True)

    def renew(self) -> None:
        self._stamp.with_suffix(TEMPORARY_SUFFIX).touch()
        self._stamp.with_suffix(TEMPORARY_SUFFIX).replace(self._stamp)  # not through a link


def is_remnant(content: bytes, whole: bytes) -> bool:
    """Whether `content` is what a power cut leaves of a text file that was `whole`, and not an edit of it.

    That is nothing, NULs, or a start that breaks off within a line or at the end of a disk's sector.
    """
    if content == whole:
        return False
    is_utf_16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if not content or b"\0" * (4 if is_utf_16 else 1) in content:
        return True
    is_within_line = not {*whole[len(content) - 1 : len(content) + 1]} & {*b"\r\n"}
    return whole.startswith(content) and (is_within_line or len(content) % 512 == 0)


def keep_copy(path: Path) -> None:
    """Keeps a copy of a small file that git does not hold, for `kept_copy`."""
    if path.is_file() and (content := path.read_bytes()) and not is_remnant(content, b""):
        write_atomically(_copy_of(path), content)


def kept_copy(path: Path) -> bytes | None:
    """The copy that `keep_copy` made, if that is whole and the file is only a remnant of it."""
    if not path.is_file() or not _copy_of(path).is_file():
        return None
    kept = _copy_of(path).read_bytes()
    return kept if kept and not is_remnant(kept, b"") and is_remnant(path.read_bytes(), kept) else None


def _copy_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.copy")


def remove_temporaries(folder: Path) -> None:
    """Deletes the temporary files that killed writers left. Call it only while nobody writes there."""
    for file in folder.rglob(f".*{TEMPORARY_SUFFIX}"):
        file.unlink()


def edit_text(path: Path, change: Callable[[str], str]) -> bool:
    """Changes a person's file, and keeps its encoding, stray bytes, line ends, permissions and links."""
    path = path.resolve()
    saved = decode_as_saved(path.read_bytes())
    if (text := change(before := _plain(saved))) == before:
        return False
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
