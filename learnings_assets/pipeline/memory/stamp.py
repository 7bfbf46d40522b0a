"""Records what memory and the search index were last made from."""

from learnings_assets.domain.text.strings import fingerprint
from learnings_assets.files import write_atomically
from learnings_assets.home.home import Home

_FILE = "memory/.inputs"


def save(home: Home, inputs: str) -> None:
    write_atomically(home.paths.folder / _FILE, f"{fingerprint(home.settings.exclude)} {inputs}")


def is_current(home: Home, inputs: str) -> bool:
    return _saved(home) == [fingerprint(home.settings.exclude), inputs]


def obeys_exclusion(home: Home) -> bool:
    """Return whether memory and the search index were written under today's `exclude` setting."""
    return _saved(home)[0] == fingerprint(home.settings.exclude)


def _saved(home: Home) -> list[str]:
    file = home.paths.folder / _FILE
    return (file.read_text("utf-8", "replace") if file.exists() else "").split(" ")
