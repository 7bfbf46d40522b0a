"""Adds and removes our hooks and MCP server in an agent's JSON settings, and keeps every other byte."""

import json
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from learnings_assets.domain.errors import LearningsError, MalformedError
from learnings_assets.files import decode, edit_text, write_atomically
from learnings_assets.system.json_text import Route, appended, removed, strict

PROGRAM = "learnings-hook"
SERVER = "learnings"
_SWITCHES = ("enabled", "notifications")  # which Gemini CLI used to keep among its hooks
_BLANK = "{}\n"


class JsonSettings:
    """A settings file in Claude Code's shape. Changes are made to a copy, until `save`."""

    def __init__(self, file: Path) -> None:
        self.file, self._servers = file, "mcp" if file.stem == "opencode" else "mcpServers"
        self._allows_comments = file.stem == "opencode" or file.parent.name == ".gemini"
        try:
            self._before = decode(file.read_bytes()) if file.exists() else ""
            self.text = self._before if self._before.strip() else _BLANK
            hooks = self.values.get("hooks", {})
            if not all(isinstance(groups, list) or name in _SWITCHES for name, groups in hooks.items()):
                raise MalformedError("its hooks are not lists by event")
            if not isinstance(self.values.get(self._servers, {}), dict):
                raise MalformedError(f"its {self._servers} is no object")
        except (OSError, ValueError, MalformedError, AttributeError, RecursionError) as error:
            cause = "it, or its `hooks`, is no JSON object" if isinstance(error, AttributeError) else error
            raise LearningsError(
                f"{file} cannot be read ({cause}), and was left as it is. Correct it."
            ) from None

    @property
    def values(self) -> dict[str, Any]:
        values: dict[str, Any] = json.loads(strict(self.text) if self._allows_comments else self.text)
        return values

    def our_hooks(self) -> Iterator[tuple[tuple[str, str, int, str, int], str]]:
        """Yield the JSON path and the command of each of our hooks."""
        for event, groups in self.values.get("hooks", {}).items():
            for number, group in enumerate(groups if isinstance(groups, list) else ()):
                hooks = group.get("hooks") if isinstance(group, dict) else None
                for place, hook in enumerate(hooks if isinstance(hooks, list) else ()):
                    if isinstance(hook, dict) and _is_ours(command := str(hook.get("command"))):
                        yield ("hooks", event, number, "hooks", place), command

    @property
    def commands(self) -> list[tuple[str, str]]:
        """Return the event and the command of each of our hooks."""
        return [(route[1], command) for route, command in self.our_hooks()]

    @property
    def ours(self) -> list[str]:
        """Return our hooks and server as lines to show to a person."""
        server = self.values.get(self._servers, {}).get(SERVER)
        lines = [f"{event}: {command}" for event, command in self.commands]
        return lines + [f"{SERVER}: {json.dumps(server, ensure_ascii=False)}"] * bool(server)

    @property
    def vacancies(self) -> list[str]:
        """Return the keys that exist but are empty, which `remove_ours` must leave in place.

        "." stands for the file itself, if it exists.
        """
        hooks = self.values.get("hooks")
        empty = [event for event, groups in (hooks or {}).items() if not groups]
        return [
            *["."] * self.file.exists(),
            *(key for key in ("hooks", self._servers) if self.values.get(key) == {}),
            *empty,
        ]

    def add(self, groups: Mapping[str, object], server: object = None) -> None:
        """Add a group of hooks to each of these events, and our MCP server if one is given."""
        if groups and "hooks" not in self.values:
            self.text = appended(self.text, [], "hooks", {})
        for event, group in groups.items():
            if event not in self.values["hooks"]:
                self.text = appended(self.text, ["hooks"], event, [])
            self.text = appended(self.text, ["hooks", event], None, group)
        if server and self._servers not in self.values:
            self.text = appended(self.text, [], self._servers, {})
        if server:
            self.text = appended(self.text, [self._servers], SERVER, server)

    def remove_ours(self, vacancies: Collection[str]) -> None:
        """Remove our hooks and server, and any key that this empties unless it is in `vacancies`."""
        if SERVER in (servers := self.values.get(self._servers, {})):
            is_all = len(servers) == 1 and self._servers not in vacancies
            self.text = removed(self.text, [self._servers] if is_all else [self._servers, SERVER])
        while found := next(self.our_hooks(), None):
            route: Route = found[0]
            event, hooks = found[0][1], self.values["hooks"]
            if len(hooks[event][found[0][2]]["hooks"]) == 1:
                route = route[:3]
                if len(hooks[event]) == 1 and event not in vacancies:
                    route = route[:1] if len(hooks) == 1 and "hooks" not in vacancies else route[:2]
            self.text = removed(self.text, route)

    def save(self, vacancies: Collection[str] = (".",)) -> None:
        """Write the changes, unless something else has changed the file.

        Delete it instead if it is now empty and "." is not in `vacancies`.
        """
        if self.text == _BLANK and "." not in vacancies:
            self.file.unlink(missing_ok=True)
        elif self.file.exists():
            edit_text(self.file, lambda now: self.text if now == self._before else raise_changed(self.file))
        else:
            write_atomically(self.file.resolve(), self.text)


def _is_ours(command: str) -> bool:
    return command.partition(" --home ")[0].rstrip("'\"").rpartition("/")[2] == PROGRAM


def raise_changed(file: Path) -> str:
    raise LearningsError(f"{file} has just been changed by something else. Run this again.")
