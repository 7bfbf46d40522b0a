"""Renders one project's memory as files: the index, the topics, and the hooks' lookup tables."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from learnings_assets.domain.memory import MemoryEntry, Tier, ranked
from learnings_assets.domain.text.file_names import file_name
from learnings_assets.domain.text.markdown import inert
from learnings_assets.domain.text.strings import one_line, plural
from learnings_assets.pipeline.memory.topics import by_topic, topic_lookup
from learnings_assets.recall import notes
from learnings_assets.recall.symptoms import symptom

INDEX_BYTES = notes.ROOM - 600  # which leaves room for its path
LOOSE_ENDS, LOOSE_END_DAYS, INFERRED_DAYS = 6, 30, 3
INSIGHTS, PROVEN_INSIGHTS = 3, 5
_PLURALS = {"fix": "fixes", "discovery": "discoveries", "success": "successes"}
_RESERVE = 500  # bytes, for the names of the other topics and the count of what is left out


@dataclass(frozen=True)
class Rendering:
    files: dict[str, str]  # by path within the project's folder
    topics: dict[str, str]  # by entry
    indexed: set[str]


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)  # which is YAML too


def render(
    project: str, entries: Sequence[MemoryEntry], labels: Mapping[str, Sequence[str]], today: date
) -> Rendering:
    """Return a project's memory files, each entry's topic, and which entries the index shows."""
    settled = ranked(entry for entry in entries if not entry.is_open)
    topics = {topic: ranked(held) for topic, held in by_topic(settled).items()}
    lookup, keywords = topic_lookup(topics, labels)
    names = {topic: f"{file_name(topic)}.md" for topic in topics}
    files, heads = {}, {}
    for topic, held in topics.items():
        path = f"{notes.TOPICS}/{names[topic]}"
        files[path] = "\n".join(
            [f"# {inert(topic)}", "", *(f"- {entry.line(project)}" for entry in held), ""]
        )
        kinds = Counter("fix" if entry.kind == "problem" else entry.kind for entry in held).most_common(3)
        summary = ", ".join(plural(count, kind, _PLURALS.get(kind, "")) for kind, count in kinds)
        about = f", on {', '.join(keywords[topic])}" if keywords[topic] else ""
        heads[topic] = (
            f"  {_quoted(topic)}:\n"
            f"    summary: {_quoted(summary + about)}\n"
            f"    sessions: {len({name for entry in held for name in entry.session_ids})}\n"
            f"    size: {max(0.1, len(files[path].encode()) / 1000):.1f} KB\n"
            f"    learning_path: {_quoted(path)}\n"
            f"    key_insights:\n"
        )
    loose_ends = sorted(
        (e for e in entries if e.is_open and (e.tier == Tier.PINNED or _is_recent(e, today))),
        key=lambda entry: (entry.tier == Tier.PINNED, entry.day),
    )[::-1]
    files[notes.INDEX], indexed = _render_index(project, topics, heads, loose_ends)
    files[notes.LOOKUP] = json.dumps({"files": names, **lookup}, separators=(",", ":"))
    files[notes.FIXES] = json.dumps(_fix_lookup(project, settled), separators=(",", ":"))
    return Rendering(files, {entry.id: topic for topic, held in topics.items() for entry in held}, indexed)


def _is_recent(entry: MemoryEntry, today: date) -> bool:
    return (today - entry.day).days <= (INFERRED_DAYS if entry.is_inferred else LOOSE_END_DAYS)


def _render_index(
    project: str, topics: dict[str, list[MemoryEntry]], heads: dict[str, str], loose_ends: list[MemoryEntry]
) -> tuple[str, set[str]]:
    """Return the index's text, and the ids of the entries in it.

    Room goes to pinned and proven entries first, so that no one-off ever takes the place of one.
    """
    everything = [entry for held in topics.values() for entry in held]
    top = f"version: 1\nproject: {_quoted(project)}\n"
    top += f"total_sessions: {len({name for entry in everything for name in entry.session_ids})}\n"
    shown_ends: list[MemoryEntry] = []
    ends = ""
    for entry in loose_ends[:LOOSE_ENDS]:
        if (
            len((line := f"  - {_quoted(entry.line(project, True))}\n").encode()) + len(ends.encode())
            < INDEX_BYTES / 4
        ):
            ends += line
            shown_ends.append(entry)
    top += f"loose_ends:\n{ends}" if ends else ""
    room = INDEX_BYTES - _RESERVE - len(top.encode())
    order = sorted(
        topics, key=lambda topic: (topics[topic][0].tier, _topic_rank(topics[topic])), reverse=True
    )
    chosen: dict[str, dict[str, str]] = {}

    def add_if_room(topic: str, entries: list[MemoryEntry]) -> None:
        """Add all of these entries to the index or none, so that no topic is shown half filled."""
        nonlocal room
        lines = {entry.id: f"      - {_quoted(entry.line(project, True))}\n" for entry in entries}
        lines = {name: line for name, line in lines.items() if name not in chosen.get(topic, ())}
        if (
            size := len("".join([heads[topic] * (topic not in chosen), *lines.values()]).encode())
        ) <= room and lines:
            room -= size
            chosen[topic] = chosen.get(topic, {}) | lines

    for tier in (Tier.PINNED, Tier.PROVEN):
        for place in range(PROVEN_INSIGHTS if tier == Tier.PROVEN else len(everything)):
            if not (due := [t for t in order if topics[t][place:] and topics[t][place].tier >= tier]):
                break
            for topic in due:
                add_if_room(topic, [topics[topic][place]])
    for topic in order:
        add_if_room(topic, topics[topic][:INSIGHTS])
    body = "".join(heads[topic] + "".join(chosen[topic].values()) for topic in order if topic in chosen)
    others = one_line(", ".join(topic for topic in order if topic not in chosen), _RESERVE // 2)
    while len(others.encode()) > _RESERVE - 150:
        others = others.rpartition(", ")[0]
    indexed = {entry.id for entry in shown_ends}.union(*chosen.values())
    left_out = len(everything) + len(loose_ends) - len(indexed)
    rest = f"other_topics: {_quoted(others)}\n" if others else ""
    rest += (
        f"left_out: {plural(left_out, 'more entry', 'more entries')}; `learnings search` finds them\n"
        * bool(left_out)
    )
    return top + (f"topics:\n{body}" if body else "topics: {}\n") + rest, indexed


def _topic_rank(entries: list[MemoryEntry]) -> tuple[float, date]:
    """Return a topic's sort key: its sessions, up to ten, less one for every ten days of its age."""
    last = max(entry.day for entry in entries)
    sessions = len({name for entry in entries for name in entry.session_ids})
    return min(sessions, 10) + last.toordinal() / 10, last


def symptoms_of(entry: MemoryEntry) -> list[str]:
    """Return the symptoms by which an entry's error is recognised. Only a fixed problem has any."""
    if entry.kind != "problem" or entry.is_open or "Fix" not in dict(entry.details):
        return []
    quoted = re.findall(r'`([^`]+)`|"([^"]+)"', entry.text)
    return sorted(set(filter(None, map(symptom, [entry.text, *map("".join, quoted), *entry.quotes]))))


def _fix_lookup(project: str, settled: list[MemoryEntry]) -> dict[str, object]:
    """Return each fix with its symptoms, newest first: a fix that had to be found again is the better one."""
    return {
        entry.id: {"symptoms": symptoms, "line": f"- {entry.line(project)}"}
        for entry in sorted(settled, key=lambda entry: entry.day, reverse=True)
        if (symptoms := symptoms_of(entry))
    }
