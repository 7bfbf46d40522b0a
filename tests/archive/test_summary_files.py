"""One reader serves our session files, hand-written ones and those of other tools."""

import re
from datetime import date

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from learnings_assets.archive.sessions import mark_processed, parse_session, render_session
from learnings_assets.domain.errors import MalformedError
from learnings_assets.domain.sessions.session import Evidence, Item, Session, Summary, Watermark
from learnings_assets.domain.sessions.summary_text import HEADINGS, other_sections, read_summary
from learnings_assets.domain.text.strings import one_line, printable
from learnings_assets.domain.tickets.ids import named_ticket
from learnings_assets.files import decode

PATH = "sessions/kiln/2026-03-09-007.md"
FILE = """\
---
project: kiln
session_id: 007
date: 2026-03-09
tickets: ["g-4c1d"]
tool_uses: 12
processed: false
---

<!-- BEGIN_SESSION_SUMMARY -->

### Ticket(s)
- `glaze-timer-bug-4c1d` — the timer drifts, see also k-9999
- kiln/cone-chart-0b7e (opened today)

### Overview
Reworked the firing schedule at the café. It is stored per kiln.

### Decisions
- **Ramp in steps** rather than continuously (auto, confirmed by human)
- Keep the relay driver (auto)

### Problems
- **The timer drifts by a minute** (unresolved — ticket created: glaze-timer-bug-4c1d) (buggy_code)
- The probe read zero when cold (resolved via a pull-up in `read()`)
- Cooling overshoots the target (diagnosed, fix in progress)

### Discoveries
None.

### Incomplete Work
- Draw the cone chart for porcelain firings

### Metrics
- Files touched: 4

<!-- END_SESSION_SUMMARY -->
"""


def read(content, path=PATH):
    return parse_session(decode(content if isinstance(content, bytes) else content.encode()), path)


def meaning(session):
    items = tuple(replace(item, evidence=()) for item in session.summary.items)
    return replace(session, summary=replace(session.summary, items=items))


def test_reads_another_tools_file():
    session, flags = read(FILE)
    assert (session.project, session.session_id, session.day, flags) == ("kiln", "007", date(2026, 3, 9), [])
    assert session.tool_call_count == 12
    assert session.summary.tickets == ("glaze-timer-bug-4c1d", "cone-chart-0b7e")
    assert [(i.kind, i.text, i.author, i.is_loose_end) for i in session.summary.items] == [
        ("decision", "**Ramp in steps** rather than continuously", "user", False),
        ("decision", "Keep the relay driver", "agent", False),
        ("problem", "**The timer drifts by a minute**", "agent", True),
        ("problem", "The probe read zero when cold", "agent", False),
        ("problem", "Cooling overshoots the target", "agent", True),
        ("incomplete", "Draw the cone chart for porcelain firings", "agent", True),
    ]
    timer, probe, cooling = session.summary.items[2:5]
    assert (timer.topic, named_ticket(timer, ())) == ("buggy_code", "glaze-timer-bug-4c1d")
    assert probe.details == (("Fix", "a pull-up in `read()`"),)
    assert named_ticket(cooling, session.summary.tickets) is None
    for item in session.summary.items:
        (cited,) = item.evidence
        assert cited.transcript == PATH
        assert cited.quote in FILE.splitlines()[cited.first_line - 1]


def headings(change):
    return re.sub(r"(?m)^### (.*)$", lambda found: change(found[1]), FILE)


VARIANTS = {
    "crlf": FILE.replace("\n", "\r\n"),
    "cr": FILE.replace("\n", "\r"),
    "bom": "\ufeff" + FILE,
    "utf-16": FILE.encode("utf-16"),
    "cp1252": FILE.encode("cp1252"),
    "leading blank lines": "\n\n" + FILE,
    "trailing spaces": FILE.replace("\n", "  \n"),
    "upper case": headings(lambda name: f"### {name.upper()}"),
    "level two": headings(lambda name: f"## {name.lower()}:"),
    "closed": headings(lambda name: f"# {name} #"),
    "numbered headings": headings(lambda name: f"#### 1. {name}"),
    "bold headings": headings(lambda name: f"**{name}:**"),
    "underlined": headings(lambda name: f"{name}\n------"),
    "stars": FILE.replace("\n- ", "\n* "),
    "numbers": FILE.replace("\n- ", "\n1. "),
    "parentheses": FILE.replace("\n- ", "\n2) "),
    "indented": FILE.replace("\n- ", "\n  + "),
    "loose list": FILE.replace("\n- ", "\n\n- "),
    "wrapped": FILE.replace(" by a ", "\n  by a ")
    .replace(" (auto, c", "\n(auto,\nc")
    .replace(". It is", ".\nIt is"),
    "capital tags": FILE.replace("(resolved", "(Resolved").replace("(auto)", "[Auto]"),
    **{
        f"none: {n}": FILE.replace("None.", n)
        for n in ("none", "- None", "_None._", "N/A", "(none)", "—", "")
    },
    **{
        f"none: {n}": FILE.replace("None.", n)
        for n in ("None identified.", "No new discoveries this session.")
    },
    **{
        f"date: {day}": FILE.replace("2026-03-09", day)
        for day in (
            "2026/3/9",
            "9 March 2026",
            "Mar 9, 2026",
            "09.03.2026",
            "03/09/2026",
            "20260309",
            "2026-03-09T23:10:00-08:00",
        )
    },
}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(name, tmp_path):
    content = VARIANTS[name] if isinstance(VARIANTS[name], bytes) else VARIANTS[name].encode()
    session, flags = read(content)
    assert (meaning(session), flags) == (meaning(read(FILE)[0]), [])

    (tmp_path / "file.md").write_bytes(content)
    mark_processed(tmp_path, "file.md")
    flagged = (tmp_path / "file.md").read_bytes()
    assert read(flagged)[0] == replace(session, is_processed=True)
    assert len(content) - len(flagged) in (1, 2)  # "false" became "true", and nothing else changed


@pytest.mark.parametrize(
    "text",
    [
        "None outstanding.",
        "Nothing else remains.",
        "No remaining work",
        "All work completed.",
        "No outstanding items.",
        "There are no open tasks at this time.",
        "Everything is done; nothing is left to do.",
        "None - all done",
        "None, the change was small.",
        "None. All tests still pass.",
        "**None** (a read-only session)",
        "N/A — no further work is needed",
    ],
)
def test_saying_that_nothing_is_left_is_no_item(text):
    assert read_summary(f"### Incomplete Work\n- {text}", "f").items == ()


@pytest.mark.parametrize(
    ("heading", "kinds"),
    [
        ("### Problems & Solutions", ["problem"]),
        ("### Incomplete Work / Next Steps", ["incomplete"]),
        ("## Next steps and remaining work", ["incomplete"]),
        ("**Decisions, Discoveries**", ["decision"]),
        ("Problems & fixes:", ["problem"]),
        ("## Summary\n### Problems and Fixes", ["problem"]),
        ("### Decisions\n#### Auth and workflow", ["decision"]),
        ("Changed the parser and workflow:", []),
        ("### Success Criteria", []),
        ("### Files & Metrics", []),
    ],
)
def test_a_compound_heading_counts_as_its_first_known_part(heading, kinds):
    body = f"{heading}\n- The relay sticks"
    assert [item.kind for item in read_summary(body, "f").items] == kinds
    assert bool(other_sections(body)) != bool(kinds)


def test_a_name_that_is_no_agents_id_is_scoped_to_its_project():
    body = FILE.split("---\n", 2)[2]

    def session_id(name, text=body):
        return read(text, f"sessions/kiln/2026-03-09{name}.md")[0].session_id

    names = ["-notes", "-cafe", "-deadbeef", "-s1", "-unknown", ""]
    assert list(map(session_id, names)) == ["kiln/notes", "kiln/cafe", "deadbeef", "s1", "unknown", "unknown"]
    assert session_id("-notes", FILE.replace("007", "notes")) == "notes"


@pytest.mark.parametrize(
    "text",
    [
        "None of the tests cover the relay",
        "No retry when the probe is unplugged",
        "No tickets (or comments) load for guest users",
        "No tickets, comments or users load",
        "Nothing, not even a 404, is logged when an upload fails",
        "Nothing — not even a 404 — is logged",
        "`None` (not 0) is returned for an empty cart",
        "None. However, the migration still has to be run on staging",
        "All work completed except the migration",
        "All tasks are completed twice",
        "No remaining work is shown on the board",
    ],
)
def test_a_statement_that_starts_like_none_is_an_item(text):
    assert [item.text for item in read_summary(f"### Incomplete Work\n- {text}", "f").items] == [text]
    assert [item.text for item in read_summary(f"### Problems\n- {text} (unresolved)", "f").items] == [text]


@pytest.mark.parametrize(
    ("bullet", "text", "is_resolved"),
    [
        ("Crash on save (not resolved)", "Crash on save", False),
        ("Crash on save (partially fixed)", "Crash on save", False),
        ("Crash on save — **resolved**", "Crash on save", True),
        ("**Unresolved:** Crash on save", "Crash on save", False),
        ("**Crash on save (fixed)**", "**Crash on save**", True),
        ("Crash on save (resolved) — the lock was stale", "Crash on save — the lock was stale", True),
        ("Crash (open file) on save", "Crash (open file) on save", None),
        ("Crash on save (fixed locally, unresolved in CI)", "Crash on save", False),
        ("Crash on save (resolved? no, still failing)", "Crash on save", False),
        ("Crash on save (fixed on Linux but not on Windows)", "Crash on save", False),
        ("Crash on save (mitigated; the cause remains open)", "Crash on save", False),
        ("Crash on save (fixed, unresolved imports were the cause)", "Crash on save", True),
        ("Crash on save (resolved by closing a file that was still open)", "Crash on save", True),
        ("Crash on save (fixed, and the tests still pass)", "Crash on save", True),
        ("[x] Crash on save", "Crash on save", True),
    ],
)
def test_status_tags(bullet, text, is_resolved):
    (item,) = read_summary(f"### Problems\n- {bullet}", "f").items
    assert (item.text, item.is_resolved) == (text, is_resolved)


def test_required_fields_come_from_the_path_or_are_unknown_and_flagged():
    body = FILE.split("---\n", 2)[2]
    session, flags = read(body)
    assert (session.project, session.session_id, session.day, flags) == ("kiln", "007", date(2026, 3, 9), [])
    session, flags = read(body, "sessions/notes.md")
    assert (session.project, session.session_id, session.day, len(flags)) == ("unknown", "unknown", None, 3)


def test_an_ambiguous_date_is_not_guessed():
    session, (flag,) = read(FILE.replace("2026-03-09", "03/09/2026"), "sessions/kiln/007.md")
    assert session.day is None
    assert "'03/09/2026' can be read two ways" in flag


@pytest.mark.parametrize("content", [FILE.replace("processed: false\n", ""), FILE.split("---\n", 2)[2]])
def test_the_flag_is_added_where_there_is_none(content, tmp_path):
    (tmp_path / "file.md").write_text(content, "utf-8")
    mark_processed(tmp_path, "file.md")
    assert meaning(read((tmp_path / "file.md").read_bytes())[0]) == replace(
        meaning(read(content)[0]), is_processed=True
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (FILE[:60], "no closing `---`"),
        (FILE[:400], "END_SESSION_SUMMARY"),
        (FILE.replace("project: kiln", "project: [kiln"), "not valid YAML near line"),
        (b"\x89PNG\0\0", "not a text file"),
    ],
)
def test_a_malformed_file_names_the_cause(content, cause):
    with pytest.raises(MalformedError, match=cause):
        read(content)


TRAPS = st.sampled_from(
    [
        "---",
        "### Problems",
        "<!-- END_SESSION_SUMMARY -->",
        "<b>",
        "`<i>`",
        "None.",
        "- x",
        "```",
        "(resolved)",
        "no",
        "1e5",
        "012",
    ]
)
TEXT = st.lists(TRAPS | st.text(min_size=1, max_size=12), min_size=1, max_size=4).map(
    lambda parts: one_line(printable(" ".join(parts)).replace("\u200b", "")) or "x"
)


@st.composite
def items(draw):
    kind = draw(st.sampled_from(list(HEADINGS)))
    return Item(
        kind,
        draw(TEXT),
        (Evidence("/t/a: b.jsonl", 3, 4, draw(TEXT)),),
        draw(st.sampled_from(["user", "agent", "Explore"])),
        draw(st.booleans()) if kind == "problem" else None,
        draw(st.booleans()),
        signature=draw(TEXT),
        details=draw(st.sampled_from([(), (("Fix", "Ran `a <b>` & <c>"),)])),
    ).named("s", None)


@given(TEXT, TEXT, TEXT, st.lists(items(), max_size=4, unique_by=lambda item: item.item_id))
def test_what_is_written_is_read_back(project, session_id, overview, found):
    found.sort(key=lambda item: list(HEADINGS).index(item.kind))
    session = Session(
        f"p{project}".encode("ascii", "ignore").decode().strip().replace(" ", ""),
        f"0{session_id}",
        date(2026, 3, 9),
        Summary(overview, tuple(found), ("k-12ab",)),
        analyst="offline",
        watermark=Watermark(1_700_000_000, 1_700_000_009, {"/t/a: b.jsonl": 9}),
    )
    text = render_session(session, PATH)
    assert read(text)[0] == session
    fields = yaml.safe_load(text.split("\n---\n")[0])
    assert (fields["project"], fields["session_id"]) == (session.project, session.session_id)


@given(st.lists(TRAPS | st.sampled_from(FILE.splitlines()) | st.text(max_size=8), max_size=30))
def test_any_text_is_read_or_called_malformed(lines):
    text = FILE.replace("None.", "\n".join(lines))
    try:
        session, _ = parse_session(text, PATH)
    except MalformedError:
        return
    assert all(item.text and item.evidence for item in session.summary.items)
