"""The files that `install` changes beside JSON settings. Each offers what `JsonSettings` does."""

from collections.abc import Collection
from pathlib import Path

import tomlkit

from learnings_assets.domain.errors import LearningsError, MalformedError
from learnings_assets.files import decode, edit_text, parse_toml, write_atomically
from learnings_assets.system.json_settings import SERVER, raise_changed

_SERVERS = "mcp_servers"


class OwnFile:
    """A file that is all ours, such as a plugin."""

    def __init__(self, file: Path) -> None:
        self.file, self.text = file, file.read_text("utf-8", "replace") if file.exists() else ""
        self.vacancies: list[str] = []

    @property
    def ours(self) -> list[str]:
        return list(filter(None, self.text.splitlines()))

    def add(self, text: str) -> None:
        self.text = text

    def remove_ours(self, vacancies: Collection[str]) -> None:
        self.text = ""

    def save(self, vacancies: Collection[str] = ()) -> None:
        if self.text:
            write_atomically(self.file, self.text)
        else:
            self.file.unlink(missing_ok=True)


class CodexConfig:
    """Codex's `config.toml`, which lists its MCP servers and the hooks that the user trusts."""

    def __init__(self, file: Path) -> None:
        self.file, self.vacancies = file, ["."] * file.exists()
        try:
            self.text = self._before = decode(file.read_bytes()) if file.exists() else ""
            self.values = parse_toml(self.text.encode())
        except (OSError, MalformedError) as error:
            raise LearningsError(
                f"{file} cannot be read ({error}), and was left as it is. Correct it."
            ) from None

    @property
    def ours(self) -> list[str]:
        server = parse_toml(self.text.encode()).get(_SERVERS, {}).get(SERVER)
        return list(filter(None, _table(server).splitlines())) if server else []

    def add(self, server: object) -> None:
        # A file that has no last line end still has none, so that it can be given back as it was.
        self.text += f"\n{_table(server)[:-1]}" if self.text.rpartition("\n")[2] else _table(server)
        try:
            parse_toml(self.text.encode())
        except MalformedError:
            raise LearningsError(f"{self.file} has {_SERVERS} on one line. Make it a table.") from None

    def remove_ours(self, vacancies: Collection[str]) -> None:
        if self.ours:
            document = tomlkit.parse(self.text)
            del document[_SERVERS][SERVER]
            self.text = tomlkit.dumps(document).removesuffix("" if self.text.endswith("\n") else "\n")

    def save(self, vacancies: Collection[str] = (".",)) -> None:
        if not self.text.strip() and "." not in vacancies:
            self.file.unlink(missing_ok=True)
        elif self.file.exists():
            edit_text(self.file, lambda now: self.text if now == self._before else raise_changed(self.file))
        else:
            write_atomically(self.file.resolve(), self.text)


def _table(server: object) -> str:
    return tomlkit.dumps({_SERVERS: {SERVER: server}})
