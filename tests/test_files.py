"""People's files are read in the encoding that they were saved in, and an edit keeps it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from learnings_assets.domain.errors import MalformedError
from learnings_assets.files import decode, decode_as_saved, edit_text

ENCODINGS = pytest.mark.parametrize(
    ("mark", "encoding"),
    [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be"), ("", "cp1252")],
)


@ENCODINGS
def test_a_very_short_file_with_one_accented_letter(mark, encoding):
    for letter in "éüñßÅíÿ€’—":
        for text in (letter, f"a{letter}", f"# {letter}\n", f'machine = "b{letter}ro"\n'):
            assert decode((mark + text).encode(encoding)) == text


@ENCODINGS
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_an_edit_keeps_the_encoding_and_line_ends(tmp_path, mark, encoding, line_end):
    (file := tmp_path / "a.md").write_bytes(f"{mark}café{line_end}".encode(encoding))
    assert edit_text(file, lambda text: f"{text}€5\n")
    assert file.read_bytes() == f"{mark}café{line_end}€5{line_end}".encode(encoding)


def test_an_edit_that_windows_1252_cannot_hold_is_saved_in_utf_8(tmp_path):
    (file := tmp_path / "a.md").write_bytes("café".encode("cp1252"))
    edit_text(file, lambda text: f"{text} →")
    assert file.read_text("utf-8") == "café →"


@pytest.mark.parametrize("text", ["café", "voilà", "a → b", "привет", "日本語", "\ufeffplain"])
def test_utf_8_with_a_stray_byte_is_named_and_an_edit_keeps_every_byte(tmp_path, text):
    (file := tmp_path / "a.md").write_bytes(content := f"{text}\n".encode() + b"it\x92s\n")
    with pytest.raises(MalformedError, match="stray byte in line 2"):
        decode(content)
    edit_text(file, lambda text: f"{text}→")
    assert file.read_bytes() == content + "→".encode()


@pytest.mark.parametrize("text", ["„Spaß“", "“AMANHÃ”", "«\xa0été\xa0»", "“CAFÉ”", "É… à"])
def test_windows_1252_that_is_partly_valid_utf_8(text):
    assert decode(text.encode("cp1252")) == text


def test_an_empty_file_is_read_without_a_warning(caplog):
    assert (decode(b""), decode(b"\xef\xbb\xbf"), caplog.text) == ("", "", "")


@given(st.sampled_from([b"", b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff", b"\x81"]), st.binary(max_size=12))
def test_any_bytes_come_back_as_they_were_and_no_installed_detector_is_asked(monkeypatch, start, rest):
    monkeypatch.setattr("bs4.dammit._chardet_dammit", lambda _: pytest.fail("a detector was asked"))
    saved = decode_as_saved(start + rest)
    assert saved.encode(saved.text) == start + rest
