"""Searches all that was said and kept, and gives each matching session with its best passages."""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from msgspec.structs import replace

from learnings_assets.domain.errors import UsageError
from learnings_assets.domain.memory import STALE
from learnings_assets.domain.sessions.dialogue import Said, reference
from learnings_assets.domain.text.redaction import redact
from learnings_assets.domain.text.strings import one_line, words
from learnings_assets.files import bundled
from learnings_assets.home.home import Home
from learnings_assets.pipeline.memory.passages import passage_in
from learnings_assets.pipeline.memory.stamp import obeys_exclusion
from learnings_assets.pipeline.memory.vectors import embed_documents
from learnings_assets.search.index import FILE, connect, document
from learnings_assets.search.meaning import nearest
from learnings_assets.search.ranking import Filter, Group, allowed_documents, ranked_groups, weighted_terms
from learnings_assets.search.snippets import snippets, varied
from learnings_assets.warehouse.database import Row

# The best result shows so many passages, of this size. One that matches less well shows fewer, and then
# shorter.
_MOST_PASSAGES, _SNIPPET, _SHORT_SNIPPET = 8, 550, 250
_CANDIDATES = 3  # documents that are read for each passage that is shown
_AS_GOOD = 0.5  # of its session's best score, with which an item heads the result
_EMBEDDED_NOW = 300  # items that a search embeds, if no run has yet


def search(home: Home, text: str, chosen: Filter, limit: int, by_meaning: bool = True) -> list[Row]:
    """Return the best matches for `text`: one row a session, and then the sessions' other matching items.

    An index that cannot be used, or holds what is now excluded, is brought up to date first.
    """
    if not words(text) and not text.strip().isalnum():
        raise UsageError("There is nothing to search for. Give a few words.")
    home.paths.require_archive()
    if not obeys_exclusion(home):
        refresh_index(home)
    try:
        return _search(home, text, chosen, limit, by_meaning)
    except sqlite3.DatabaseError:  # missing or damaged
        with home.lock.held():
            (home.paths.folder / FILE).unlink(missing_ok=True)
        refresh_index(home, is_forced=True)
        return _search(home, text, chosen, limit, by_meaning)


def refresh_index(home: Home, is_forced: bool = False) -> None:
    from learnings_assets.pipeline.memory.refresh import refresh_memory  # which loads the analysts

    refresh_memory(home, is_forced)


def other_machines(home: Home, project: str | None) -> list[str]:
    """Return the machines that hold conversations which cannot be searched here."""
    with connect(home.paths.folder) as index:
        found = index.execute(
            bundled("sql", "sqlite/select_other_machines.sql"), (home.settings.machine, project)
        )
        return [machine for (machine,) in found]


def muted_words(index: sqlite3.Connection) -> list[str]:
    """Return the texts and quotes of muted items, which no agent is shown, also not in a conversation."""
    return [
        line
        for (quotes,) in index.execute("SELECT quotes FROM retired")
        for line in quotes.splitlines()
        if words(line)
    ]


def shown(said: Said, muted: Sequence[str]) -> Said:
    """Return what was said without muted words, and without the secrets that an earlier release missed."""
    text = redact(said.text)
    for quote in (quote.rstrip("….!") for quote in muted):
        text = one_line(text).replace(quote, "[muted]") if quote in one_line(text) else text
    return replace(said, text=text)


def _search(home: Home, text: str, chosen: Filter, limit: int, by_meaning: bool) -> list[Row]:
    with connect(home.paths.folder) as index:
        owners, terms, likeness = allowed_documents(index, chosen), weighted_terms(index, text), {}
        if by_meaning and home.embedder.is_ready:
            embed_documents(home, _EMBEDDED_NOW, has_passages=False)
            likeness = nearest(index, home.embedder, text, owners)
        groups = ranked_groups(index, list(terms), owners, likeness)[:limit]
        muted = muted_words(index) if chosen.is_for_agent else []
        found = [list(_rows(home, index, group, place, terms, muted)) for place, group in enumerate(groups)]
    rows = [*(row for held in found for row in held[:1]), *(row for held in found for row in held[1:])][
        :limit
    ]
    return sorted(rows, key=lambda row: bool(row["retired"]) and not row["retired"].startswith(STALE))


def _rows(
    home: Home,
    index: sqlite3.Connection,
    group: Group,
    place: int,
    terms: Mapping[str, float],
    muted: Sequence[str],
) -> Iterator[Row]:
    """Yield a group's result, headed by its best item or else its session, and then its other items."""
    most = int(_MOST_PASSAGES * group.share**3 / (1 + place / 2))
    documents = [document(index, number) for number in islice(group.scores, _CANDIDATES * (most + 2))]
    said = [[shown(one, muted) for one in _said_in(home, row)] for row in documents]
    parts = snippets(said, terms, _SNIPPET if most else _SHORT_SNIPPET)
    found = [
        (row, part, group.scores[row["number"]])
        for row, part in zip(documents, parts, strict=True)
        if part.text
    ]
    items = sorted(
        (one for one in found if one[0]["noun"] != "session"), key=lambda one: bool(one[0]["retired"])
    )
    passages = [
        {"at": reference(group.owner, part.position) if part.position >= 0 else None, "snippet": part.text}
        for part in varied(
            {part: score for row, part, score in found[::-1] if row["noun"] == "session"}, most or 1
        )
    ]
    if passages and not (items and items[0][2] >= _AS_GOOD * found[0][2]):
        session = next(row for row, *_ in found if row["noun"] == "session")
        summary = index.execute(bundled("sql", "sqlite/select_summary.sql"), (group.owner, session["day"]))
        head = dict(session) | dict(summary.fetchone() or {})
        head["text"] = shown(Said(0, "", head["text"] or ""), muted).text
        yield _row(home, index, head, passages[0]["snippet"], passages)
        passages = []
    for row, part, _ in items:
        yield _row(home, index, dict(row), part.text, passages if most else [])
        passages = []


def _said_in(home: Home, row: sqlite3.Row) -> list[Said]:
    if row["text"] is None:
        return passage_in(home.paths, row)
    lines = [("", row["text"]), *json.loads(row["details"])]
    return [Said(number - len(lines), label.lower(), text) for number, (label, text) in enumerate(lines)]


def _row(home: Home, index: sqlite3.Connection, found: Row, snippet: object, passages: Sequence[Row]) -> Row:
    details = dict(json.loads(found["details"] or "[]"))
    is_here = index.execute("SELECT 1 FROM digests WHERE session_id = ?", [found["session_id"]]).fetchone()
    return {
        **{name: found[name] for name in ("id", "noun", "kind", "project", "day")},
        "text": found["text"] or "",
        "fix": details.get("Fix"),
        "retired": found["retired"],
        "session_id": found["session_id"],
        "snippet": snippet,
        "rationale": details.get("Rationale") or details.get("Root cause"),
        "is_replaced": (found["retired"] or "").startswith("replaced"),
        "passages": passages,
        "more_on": None if is_here or found["machine"] == home.settings.machine else found["machine"],
    }
