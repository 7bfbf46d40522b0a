"""Renders one project's memory as files: the index, the topics, and the hooks' lookup tables."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from learnings_assets.domain.handoff import Work, handoffs
from learnings_assets.domain.memory import MemoryEntry, Tier, ranked
from learnings_assets.domain.text.file_names import file_name
from learnings_assets.domain.text.markdown import inert
from learnings_assets.domain.text.strings import one_line, plural
from learnings_assets.pipeline.memory.matches import match_table
from learnings_assets.pipeline.memory.topics import Topics, by_topic, summarized, summary_of, topic_lookup
from learnings_assets.recall import notes
from learnings_assets.recall.detection import phrase
from learnings_assets.recall.symptoms import symptom

INDEX_BYTES = notes.ROOM - 600  # which leaves room for its path
LOOSE_ENDS, LOOSE_END_DAYS, INFERRED_DAYS = 6, 30, 3
INSIGHTS, PROVEN_INSIGHTS = 3, 5
_RULES, _TOPICS = 10, 6  # that a session starts with, at most
_RECENT_SESSIONS = 150  # that tell which words are everyday ones in a project
_ACCOUNTS = ("Approved the plan: ", "Root cause: ", "Problem found: ")
_RESERVE = 500  # bytes, for the names of the other topics and the count of what is left out


@dataclass(frozen=True)
class Rendering:
    files: dict[str, str]  # by path within the project's folder
    topics: dict[str, str]  # by entry
    indexed: set[str]


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)  # which is YAML too


def render(
    project: str,
    entries: Sequence[MemoryEntry],
    worked: Sequence[Work],
    labels: Mapping[str, Sequence[str]],
    today: date,
) -> Rendering:
    """Return a project's memory files, each entry's topic, and which entries the index shows."""
    settled = ranked(entry for entry in entries if not entry.is_open and entry.kind != "command")
    topics = {topic: ranked(held) for topic, held in by_topic(settled).items()}
    topics = dict(sorted(topics.items(), key=lambda pair: _topic_rank(pair[1]), reverse=True))
    names = {topic: f"{file_name(topic)}.md" for topic in topics}
    lines = {entry.id: f"- {entry.line(project)}" for entry in entries}
    files, heads = {}, {}
    for topic, held in topics.items():
        path = f"{notes.TOPICS}/{names[topic]}"
        files[path] = "\n".join([f"# {inert(topic)}", "", *(lines[entry.id] for entry in held), ""])
        heads[topic] = (
            f"  {_quoted(topic)}:\n"
            f"    summary: {_quoted(summary_of(held))}\n"
            f"    sessions: {len({name for entry in held for name in entry.session_ids})}\n"
            f"    size: {max(0.1, len(files[path].encode()) / 1000):.1f} KB\n"
            f"    learning_path: {_quoted(path)}\n"
            f"    key_insights:\n"
        )
    unfinished = sorted(
        (e for e in entries if e.is_open), key=lambda e: (e.tier == Tier.PINNED, e.worth, e.day)
    )[::-1]
    loose_ends = [entry for entry in unfinished if entry.tier == Tier.PINNED or _is_recent(entry, today)]
    files[notes.INDEX], indexed = _render_index(project, topics, heads, loose_ends)
    recent = [work for work in worked if not work.is_scripted][-_RECENT_SESSIONS:]
    matched = [*(entry for entry in settled if not _is_past_work(entry, today)), *loose_ends]
    table = match_table(matched, [f"{work.first_prompt} {work.overview}" for work in recent])
    stored: dict[str, list[object]] = {
        notes.LOOKUP: [
            {"files": names, **topic_lookup(topics, labels, [work.first_prompt for work in recent])}
        ],
        notes.FIXES: [_fix_lookup(settled, lines)],
        notes.START: [
            _start(entries, lines, topics, loose_ends) | {"branches": handoffs(worked, unfinished, today)}
        ],
        notes.MATCHES: [table, *([lines[entry.id], *entry.session_ids[:2]] for entry in matched)],
    }
    files |= {
        name: "".join(f"{json.dumps(v, separators=(',', ':'))}\n" for v in values)
        for name, values in stored.items()
    }
    return Rendering(files, {entry.id: topic for topic, held in topics.items() for entry in held}, indexed)


def _start(
    entries: Sequence[MemoryEntry],
    lines: Mapping[str, str],
    topics: Topics,
    loose_ends: Sequence[MemoryEntry],
) -> dict[str, object]:
    """Return the lines that a session starts with, whatever its branch, by section."""
    pinned = [entry for entry in ranked(entries) if entry.tier == Tier.PINNED]
    others = [entry for entry in ranked(entries) if entry.tier != Tier.PINNED and not entry.is_open]
    rules = [e for e in others if e.kind == "workflow" or (e.tier == Tier.PROVEN and e.kind != "command")]
    rules = _distinct(rules[: 2 * _RULES])
    told = {entry.id for entry in (*pinned, *rules[:_RULES])}
    rest = {
        topic: [e for e in held if e.id not in told]
        for topic, held in {"loose ends": loose_ends, **topics}.items()
    }
    summaries = {
        f"- {inert(f'{topic} ({len(held)}): {summary_of(held)}')}": summarized(held)
        for topic, held in [pair for pair in rest.items() if pair[1]][:_TOPICS]
    }
    return {
        "pinned": [lines[entry.id] for entry in pinned],
        "rules": [f"- {entry.line(entry.project, True)}" for entry in rules[:_RULES]],
        "commands": [
            f"- {inert(e.text)} ({e.id})" for e in entries if e.kind == "command" and e.id not in told
        ],
        "topics": summaries,  # with the entries that each is made from
    }


def _distinct(entries: Sequence[MemoryEntry]) -> list[MemoryEntry]:
    """Return the entries without those that have a better one's stems in its order, as after a typo."""
    first: dict[str, MemoryEntry] = {}
    for entry in entries:
        first.setdefault(phrase(entry.text), entry)
    return list(first.values())


def _is_past_work(entry: MemoryEntry, today: date) -> bool:
    """Return whether an entry only recounts a plan or a mended fault, of work that is no longer in hand."""
    is_account = entry.is_inferred and entry.tier < Tier.PROVEN and entry.text.startswith(_ACCOUNTS)
    return is_account and (today - entry.day).days > INFERRED_DAYS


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
    order = sorted(topics, key=lambda topic: topics[topic][0].tier, reverse=True)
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
    if entry.kind != "problem" or entry.is_open or {"Fix", "Root cause"}.isdisjoint(dict(entry.details)):
        return []
    quoted = re.findall(r'`([^`]+)`|"([^"]+)"', entry.text)
    return sorted(set(filter(None, map(symptom, [entry.text, *map("".join, quoted), *entry.quotes]))))


def _fix_lookup(settled: list[MemoryEntry], lines: Mapping[str, str]) -> dict[str, object]:
    """Return each fix with its symptoms, newest first: a fix that had to be found again is the better one."""
    return {
        entry.id: {"symptoms": symptoms, "line": lines[entry.id]}
        for entry in sorted(settled, key=lambda entry: entry.day, reverse=True)
        if (symptoms := symptoms_of(entry))
    }
