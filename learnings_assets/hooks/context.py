"""Injects memory into a session: the index at its start, topics with a prompt, and a fix after an error."""

import json
import os
import zlib
from itertools import zip_longest

from learnings_assets.hooks import handover, turns
from learnings_assets.recall import log, notes
from learnings_assets.recall.options import Options, read_json
from learnings_assets.recall.projects import memory_of

_MOST_FIXES, _ERROR_CHARACTERS, _MOST_LINES = 2, 20_000, 300


class Context:
    """Chooses the memory to inject for one hook event.

    What a session was already sent is kept in a file, until a compaction resets it.
    """

    def __init__(self, home: str, event: dict[str, object]) -> None:
        self.home, self.event, self.options = home, event, Options(home)
        self.session_id = str(event.get("session_id"))
        self.folder = memory_of(home, str(event.get("cwd") or os.getcwd()))
        # A subagent has a context of its own.
        self.file = turns.file_of(home, f"{self.session_id}{event.get('agent_id') or ''}") + ".sent"
        self.sent = read_json(self.file)
        self.warning = self.signal = ""
        self.topics: list[str] = []

    def answer(self) -> str:
        """Return the hook's JSON output and log the injection.

        Return "" if there is none, or it is withheld.
        """
        name = str(self.event["hook_event_name"])
        if not self.options.inject_memory or not os.path.isdir(f"{self.home}/memory"):
            return ""
        before = json.dumps(self.sent)
        text = {"SessionStart": self._index, "UserPromptSubmit": self._topics}.get(name, self._fixes)()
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
        told = {
            "hookEventName": name,
            "additionalContext": "\n".join(filter(None, [notes.FRAME, self.warning, text])),
        }
        return json.dumps(
            {"hookSpecificOutput": told} | ({"systemMessage": self.warning} if self.warning else {})
        )

    def _index(self) -> str:
        if self.event.get("source") == "resume" and self.sent:
            return ""  # it is still in the context
        text = self._read_index()
        # After /clear, the session that has just ended is still with the worker.
        is_early = handover.is_busy(self.home)
        self.sent = {"index": notes.ENTRY_ID.findall(text), "is_early": is_early}
        return text

    def _read_index(self) -> str:
        if os.path.exists(index := f"{self.folder}/{notes.INDEX}"):
            lines = notes.read(index).splitlines()
            return notes.fitted([f"# {index}", *lines], notes.ROOM, "that file")
        topics = [notes.entries(self.folder, file) for file in notes.topic_files(self.folder).values()]
        if not topics:
            return ""
        self.warning = (
            "The learning index is missing, so its topic files stand in. Run `learnings memory regenerate`."
        )
        in_turn = [line for lines in zip_longest(*topics) for line in lines if line]
        return notes.fitted(in_turn, notes.ROOM, f"{self.folder}/{notes.TOPICS}")

    def _topics(self) -> str:
        from learnings_assets.recall.detection import detect

        prompt, files = str(self.event.get("prompt") or ""), notes.topic_files(self.folder)
        if prompt.lstrip().startswith("<task-notification"):
            return ""
        found, self.signal = detect(prompt, list(files), read_json(f"{self.folder}/{notes.LOOKUP}"))
        loaded = self.sent.get("topics", {})
        self.topics = [topic for topic in found if topic not in loaded]
        parts = [late] if (late := self._new_index_entries()) else []
        for topic in self.topics:
            lines, path = (
                notes.entries(self.folder, files[topic]),
                f"{self.folder}/{notes.TOPICS}/{files[topic]}",
            )
            room = (notes.ROOM - notes.length(late)) // len(self.topics) - len(topic) - 10
            parts.append(f"## {topic}\n{notes.fitted(_most_relevant_first(lines, prompt, room), room, path)}")
            self.sent["topics"] = loaded = loaded | {topic: sum(map(len, lines))}
        if self.topics and (size := sum(loaded.values())) > self.options.topic_warning_characters:
            self.warning = (
                f"The topics that learnings has loaded are large: {size:,} characters, sent in part."
            )
        return "\n".join(parts)

    def _new_index_entries(self) -> str:
        """Return what the index has gained, if this session began while the worker was still busy."""
        if not self.sent.get("is_early"):
            return ""
        self.sent["is_early"] = handover.is_busy(self.home)
        lines = {
            found[-1]: line.strip()
            for line in self._read_index().split("\n")
            if (found := notes.ENTRY_ID.findall(line))
        }
        new = [line for name, line in lines.items() if name not in self.sent["index"]]
        self.sent["index"] += [name for name in lines if name not in self.sent["index"]]
        return (
            notes.fitted(["## From the session that has just ended", *new], notes.ROOM // 3, notes.INDEX)
            if new
            else ""
        )

    def _fixes(self) -> str:
        from learnings_assets.recall.symptoms import normal

        error = str(self.event.get("error") or "")
        if self.event.get("is_interrupt"):
            return ""
        half = _ERROR_CHARACTERS // 2
        said = normal(error if len(error) < 2 * half else error[:half] + error[-half:])
        fixes, sent = read_json(f"{self.folder}/{notes.FIXES}"), self.sent.get("fixes", [])
        found = [name for name, fix in fixes.items() if any(sign in said for sign in fix["symptoms"])][
            :_MOST_FIXES
        ]
        if not (new := [name for name in found if name not in sent]):
            return ""
        self.sent["fixes"] = sent + new
        return "\n".join(["This error was seen before:", *(fixes[name]["line"] for name in new)])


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
