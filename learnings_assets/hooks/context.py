"""Injects memory into a session: at its start, with a prompt, before an edit and after an error."""

import json
import os
import zlib
from itertools import zip_longest

from learnings_assets.hooks import handover, turns
from learnings_assets.recall import log, notes
from learnings_assets.recall.options import EDITING_TOOLS, Json, Options, read_json
from learnings_assets.recall.projects import branch_of, memory_of, working_tree

_MOST_ENTRIES, _MOST_FIXES, _ERROR_CHARACTERS, _MOST_LINES = 3, 2, 20_000, 300
_FILES_IN_HAND = 10
_NO_INDEX = "The learning index is missing, so its topic files stand in. Run `learnings memory regenerate`."


class Context:
    """Chooses the memory to inject for one hook event.

    What a session was already sent is kept in a file, until a compaction resets it.
    """

    def __init__(self, home: str, event: dict[str, object]) -> None:
        self.home, self.event, self.options = home, event, Options(home)
        self.session_id = str(event.get("session_id"))
        self.cwd = str(event.get("cwd") or os.getcwd())
        self.folder = memory_of(home, self.cwd)
        # A subagent has a context of its own.
        self.file = turns.file_of(home, f"{self.session_id}{event.get('agent_id') or ''}") + ".sent"
        self.sent = read_json(self.file)
        self.warning = self.signal = ""
        self.topics: list[str] = []
        self.glimpsed: list[str] = []  # entries of which a topic's summary gives the start

    def answer(self) -> str:
        """Return the text to inject, and log the injection.

        Return "" if there is none, or it is withheld.
        """
        name = str(self.event["hook_event_name"])
        if not self.options.inject_memory or not os.path.isdir(f"{self.home}/memory"):
            return ""
        before = json.dumps(self.sent)
        ways = {
            "SessionStart": self._start,
            "UserPromptSubmit": self._for_prompt,
            "PreToolUse": self._for_edit,
        }
        if text := ways.get(name, self._for_error)():
            self.sent["told"] = [*self.sent.get("told", ()), *notes.ENTRY_ID.findall(text)]
        is_withheld = (
            zlib.crc32(self.session_id.encode(errors="replace")) < self.options.holdout_share * 2**32
        )
        try:
            if json.dumps(self.sent) != before:
                os.makedirs(os.path.dirname(self.file), exist_ok=True)
                with open(self.file, "w") as file:
                    file.write(json.dumps(self.sent))
            if text:
                log.note(
                    self.home,
                    session_id=self.session_id,
                    event=name,
                    entries=notes.ENTRY_ID.findall(text),
                    glimpsed=self.glimpsed,
                    topics=self.topics,
                    signal=self.signal,
                    characters=len(text),
                    holdout_share=self.options.holdout_share,
                    is_withheld=is_withheld,
                )
        except OSError:
            if name != "SessionStart":  # with no record of what was sent, every prompt would get it again
                raise
        if not text or is_withheld:
            return ""
        return "\n".join(filter(None, [notes.FRAME, self.warning, text]))

    def _start(self) -> str:
        if self.event.get("source") == "resume" and self.sent:
            return ""  # it is still in the context
        text = self._opening()
        # After /clear, the session that has just ended is still with the worker.
        self.sent = {
            "is_early": handover.is_busy(self.home),
            "is_compacted": self.event.get("source") == "compact",
        }
        if self.sent["is_early"]:
            self.sent["opening"] = [zlib.crc32(line.encode(errors="replace")) for line in text.split("\n")]
        return text

    def _opening(self) -> str:
        from learnings_assets.recall.start import opening

        room, index = self.options.start_characters - len(notes.FRAME) - 1, f"{self.folder}/{notes.INDEX}"
        if not os.path.exists(index):
            topics = [notes.entries(self.folder, file) for file in notes.topic_files(self.folder).values()]
            if not topics:
                return ""
            self.warning = _NO_INDEX
            in_turn = [line for lines in zip_longest(*topics) for line in lines if line]
            return notes.fitted(in_turn, room - len(self.warning), f"{self.folder}/{notes.TOPICS}")
        if start := read_json(f"{self.folder}/{notes.START}"):
            text = opening(start, branch_of(self.cwd), self.session_id, room, index)
            self.glimpsed = [
                name for line, names in start["topics"].items() if line in text for name in names
            ]
            return text
        return notes.fitted(notes.read(index).splitlines(), room, index)  # as an earlier release wrote it

    def _for_prompt(self) -> str:
        from learnings_assets.recall.detection import detect
        from learnings_assets.recall.matching import matching

        prompt = str(self.event.get("prompt") or "")
        if prompt.lstrip().startswith("<task-notification"):
            return ""
        late, lookup = self._late_opening(), read_json(f"{self.folder}/{notes.LOOKUP}")
        found, self.signal = detect(prompt, lookup)
        if topics := self._whole_topics(
            {topic: lookup["files"][topic] for topic in found}, prompt, notes.ROOM - notes.length(late)
        ):
            return "\n".join(filter(None, [late, topics]))
        self.signal, (table, lines) = "keywords", self._matches()
        matches = matching(table, prompt, branch_of(self.cwd), self.sent.get("files", [])[-_FILES_IN_HAND:])
        new = self._untold([lines[place] for _, place in matches[:_MOST_ENTRIES]], late)
        return "\n".join(filter(None, [late, *new]))

    def _whole_topics(self, files: dict[str, str], prompt: str, room: int) -> str:
        """Return those of these topics that the context does not have yet."""
        loaded, parts = self.sent.get("topics", {}), []
        self.topics = [topic for topic in files if topic not in loaded]
        for topic in self.topics:
            lines, path = (
                notes.entries(self.folder, files[topic]),
                f"{self.folder}/{notes.TOPICS}/{files[topic]}",
            )
            share = room // len(self.topics) - len(topic) - 10
            parts.append(
                f"## {topic}\n{notes.fitted(_most_relevant_first(lines, prompt, share), share, path)}"
            )
            self.sent["topics"] = loaded = loaded | {topic: sum(map(len, lines))}
        if self.topics and (size := sum(loaded.values())) > self.options.topic_warning_characters:
            self.warning = (
                f"The topics that learnings has loaded are large: {size:,} characters, sent in part."
            )
        return "\n".join(parts)

    def _late_opening(self) -> str:
        """Return what the opening has gained, if this session began while the worker was still busy."""
        if not self.sent.get("is_early"):
            return ""
        self.sent["is_early"] = handover.is_busy(self.home)
        lines = {zlib.crc32(line.encode(errors="replace")): line for line in self._opening().split("\n")}
        new = [
            line
            for key, line in lines.items()
            if key not in self.sent.get("opening", ()) and line[:2] != "##"
        ]
        self.sent["opening"] = [*self.sent.get("opening", ()), *lines]
        return "\n".join(["## From the session that has just ended", *new]) if any(new) else ""

    def _for_edit(self) -> str:
        from learnings_assets.recall.matching import on_file

        given = self.event.get("tool_input")
        file = given.get("file_path") or given.get("notebook_path") if isinstance(given, dict) else None
        if not isinstance(file, str) or self.event.get("tool_name") not in EDITING_TOOLS:
            return ""
        path = os.path.relpath(os.path.join(self.cwd, file), working_tree(self.cwd)[0])
        if path in (edited := self.sent.get("files", [])):
            return ""
        self.sent["files"], (table, lines) = [*edited, path], self._matches()
        new = self._untold([lines[place] for place in on_file(table, path)[:_MOST_ENTRIES]])
        return "\n".join([f"## About {path}", *new]) if new else ""

    def _for_error(self) -> str:
        from learnings_assets.recall.symptoms import normal

        error = str(self.event.get("error") or "")
        if self.event.get("is_interrupt"):
            return ""
        half = _ERROR_CHARACTERS // 2
        said = normal(error if len(error) < 2 * half else error[:half] + error[-half:])
        fixes, sent = read_json(f"{self.folder}/{notes.FIXES}"), self.sent.get("fixes", [])
        found = [name for name, fix in fixes.items() if any(sign in said for sign in fix["symptoms"])]
        if not (new := [name for name in found[:_MOST_FIXES] if name not in sent]):
            return ""
        self.sent["fixes"] = sent + new
        return "\n".join(["This error was seen before:", *(fixes[name]["line"] for name in new)])

    def _matches(self) -> tuple[Json, list[bytes]]:
        """Return the table of terms and files, and the entries' lines that it refers to."""
        try:
            with open(f"{self.folder}/{notes.MATCHES}", "rb") as file:
                return json.loads(file.readline()), file.readlines()
        except (OSError, ValueError):
            return {}, []

    def _untold(self, stored: list[bytes], told_now: str = "") -> list[str]:
        """Return the lines of the entries that this context has not been told, and did not find itself."""
        told = {*self.sent.get("told", ()), *notes.ENTRY_ID.findall(told_now)}
        own = [] if self.sent.get("is_compacted") else [[self.session_id]]
        return [
            line
            for line, *sessions in map(json.loads, stored)
            if sessions not in own and told.isdisjoint(notes.ENTRY_ID.findall(line)[-1:])
        ]


def _most_relevant_first(lines: list[str], prompt: str, room: int) -> list[str]:
    """Reorder a topic that does not fit: pinned lines first, then those that share words with the prompt."""
    from learnings_assets.recall.terms import terms

    if sum(map(len, lines)) < room:
        return lines
    said = list(terms(prompt[:1000]))[:20]

    def rank(line: str) -> int:
        folded = line.lower()
        return -99 if ", pinned," in line else min(0, 1 - sum(term in folded for term in said))

    return [*sorted(lines[:_MOST_LINES], key=rank), *lines[_MOST_LINES:]]
