"""Frontmatter: values stay text, files keep their layout, and an edit keeps a person's comments."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from learnings_assets import frontmatter
from learnings_assets.archive.sessions import mark_processed
from learnings_assets.trackers.tk import TkFolder

LINES = st.lists(st.sampled_from(["---", "--- ", "----", "...", "a: 1", "", " ", "# Title"]), max_size=8)


def test_values_stay_text_and_the_body_keeps_its_line_numbers():
    document = frontmatter.split("\n---\nSession ID: 012345\nproject: no\n...\n\n  body\n---\n")
    assert document == frontmatter.Document({"session_id": "012345", "project": "no"}, "\n  body\n---\n", 6)


def test_the_layout_of_a_written_file():
    fields = {
        "id": "1e5",
        "date": date(2026, 3, 9),
        "gone": None,
        "tags": ["a", "é"],
        "items": {"x": {"a": 1}},
    }
    assert frontmatter.join(fields, "\nBody\n\n") == (
        '---\nid: "1e5"\ndate: 2026-03-09\ntags: [a, é]\nitems:\n  x: {a: 1}\n---\n\nBody\n'
    )


def test_fields_that_python_frontmatter_would_take_for_its_own_or_strip():
    fields = {"content": "a", "handler": "b", "last": "c\xa0"}
    assert frontmatter.split(frontmatter.join(fields, "Body")).fields == fields


def test_an_edit_keeps_comments():
    text = "---\n# mine\nstatus: pattern  # for now\nold: 1\n---\nBody"
    assert frontmatter.updated(text, {"status": "resolved", "old": None, "new": [1]}) == (
        "---\n# mine\nstatus: resolved  # for now\nnew: [1]\n---\nBody"
    )


@pytest.mark.parametrize(
    ("text", "body"),
    [("---\na: [\n---\nBody", "Body"), ("A\n---\nB\n---\n", "A\n---\nB\n---\n"), ("---\na: 1", "---\na: 1")],
)
def test_the_body_of_any_file(text, body):
    assert frontmatter.body_of(text) == body


@given(LINES)
def test_the_parts_join_to_give_the_file(lines):
    assert "".join(frontmatter.partition(text := "\n".join(lines))) == text


@pytest.mark.parametrize("closing", ["---", "..."])
def test_marking_a_file_processed_adds_one_line_before_the_closing_delimiter(tmp_path, closing):
    text = "\r\n---\r\nproject: café\r\n{}" + closing + "\r\nBody\n---\n"
    (file := tmp_path / "a.md").write_bytes(text.format("").encode("cp1252"))
    mark_processed(tmp_path, "a.md")
    assert file.read_bytes() == text.format("processed: true\r\n").encode("cp1252")


def test_a_tk_ticket_need_not_be_valid_yaml(tmp_path):
    (tmp_path / "a.md").write_text("---\nassignee: @me: [\nStatus: 'closed'\nstatus: open\n---\n# Title\n")
    (tmp_path / "b.md").write_text("# No frontmatter\n---\nstatus: closed\n---\n")
    found = [(ticket.title, ticket.status == "open") for ticket in TkFolder(tmp_path).tickets()]
    assert found == [("Title", False), ("No frontmatter", True)]
