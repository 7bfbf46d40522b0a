"""Reading and writing files: atomically, in UTF-8, and whatever the locale."""

import codecs
import os
import re
import stat
import tempfile
import tomllib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from learnings_assets.domain.errors import MalformedError

TEMPORARY_SUFFIX = ".partial"
MAX_FILE_MB = 16
MAX_NESTING = 32
_TOML_TEXT = re.compile(r"""#.*|"(?:[^"\\\n]|\\.)*+"?|'[^'\n]*+'?""")
_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


def to_path(text: str) -> Path:
    """The path whose bytes are `text` in UTF-8, also where the locale is another."""
    return Path(os.fsdecode(text.encode()))


def to_text(path: str | Path) -> str:
    text = os.fspath(path)
    return text if text.isascii() else os.fsencode(text).decode(errors="replace")


def encoding_of(content: bytes) -> str:
    """The encoding that an editor saved `content` in. Decoding with it keeps the byte order mark."""
    for mark, encoding in _MARKS:
        if content.startswith(mark):
            return encoding
    try:
        content.decode()
    except UnicodeDecodeError:
        return "cp1252"
    return "utf-8"


def decode(content: bytes) -> str:
    """As text with Unix line ends and no byte order mark."""
    text = content.decode(encoding_of(content), "replace").lstrip("\ufeff")
    if "\0" in text:
        raise MalformedError("it is not a text file")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_limited(path: str | Path, limit_mb: int = MAX_FILE_MB) -> bytes:
    """Refuses without opening it: a pipe or a device would be read for ever."""
    found = os.stat(path)  # noqa: PTH116
    if not stat.S_ISREG(found.st_mode):
        raise MalformedError("it is not a regular file")
    if found.st_size > limit_mb * 2**20:
        raise MalformedError(f"it is over the limit of {limit_mb} MB")
    with open(path, "rb") as file:  # noqa: PTH123
        return file.read()


def parse_toml(content: bytes) -> dict[str, Any]:
    """tomllib recurses on brackets, and takes quadratic time and memory on a key with many dots."""
    text, depth, dots = decode(content), 0, 0
    for mark in re.findall(r"[][{}.,=\n]", _TOML_TEXT.sub("", text)):
        depth += (mark in "[{") - (mark in "]}")
        dots = dots + 1 if mark == "." else 0
        if max(depth, dots) > MAX_NESTING:
            raise MalformedError(f"it is nested over the limit of {MAX_NESTING} levels")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise MalformedError(f"it is not valid TOML: {error}") from None


def write_atomically(path: Path, content: str | bytes, mode: int | None = None) -> bool:
    """Readers see the old file or the new one, never a part. Returns whether anything changed."""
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
    """Those of writers that were killed. None may be at work."""
    for file in folder.rglob(f".*{TEMPORARY_SUFFIX}"):
        file.unlink()


def edit_text(path: Path, change: Callable[[str], str]) -> bool:
    """Changes a person's file, and keeps its encoding, line ends, permissions and any link to it."""
    path = path.resolve()
    content = path.read_bytes()
    if (text := change(before := decode(content))) == before:
        return False
    encoding = encoding_of(content)
    written = content.decode(encoding, "replace")
    line_end = next((end for end in ("\r\n", "\n", "\r") if end in written), "\n")
    text = "\ufeff" * written.startswith("\ufeff") + text.replace("\n", line_end)
    try:
        content = text.encode(encoding)
    except UnicodeEncodeError:
        content = text.encode()
    return write_atomically(path, content, path.stat().st_mode & 0o777)


def bundled_folder(name: str) -> Path:
    """`sql` or `prompts`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parent / name


@cache
def bundled(folder: str, name: str) -> str:
    return (bundled_folder(folder) / name).read_text("utf-8")
