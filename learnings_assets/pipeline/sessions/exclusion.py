"""Applies the `exclude` setting, which names the folders and projects whose sessions are not captured."""

import re
from collections.abc import Iterable
from pathlib import Path

from learnings_assets.domain.errors import LearningsError
from learnings_assets.domain.ledger import Naming
from learnings_assets.domain.projects import Checkout, normal_path, normal_remote
from learnings_assets.domain.sessions.events import Place
from learnings_assets.files import to_path, to_text
from learnings_assets.recall.projects import is_excluded, names_of
from learnings_assets.repositories.checkouts import likely_checkout, live_checkout
from learnings_assets.settings import Settings
from learnings_assets.transcripts.source import Transcript
from learnings_assets.warehouse.database import Warehouse


def _expanded(rule: str) -> Path:
    try:
        return to_path(rule).expanduser()
    except RuntimeError:
        raise LearningsError(f"exclude: {rule} names no user's folder. Begin it with ~/ or /.") from None


class Exclusion:
    def __init__(self, settings: Settings, tables: Warehouse) -> None:
        rules = [normal_path(rule.strip()) for rule in settings.exclude]
        paths = [_expanded(rule) for rule in rules if re.match(r"[~/]", rule)]
        self.rules = {*rules, *map(to_text, paths), *(to_text(path.resolve()) for path in paths)}
        self.rules |= {f"*/{rule}" for rule in rules if "/" in rule and not re.match(r"[~/]", rule)}
        namings = tables.select(Naming, "transcripts/select_namings") if rules else []
        self._namings = {naming.folder: naming for naming in namings if naming.machine == settings.machine}
        self._aliases = settings.aliases
        self.refused: set[Checkout] = set()  # that git would not read
        self._answers: dict[Place, bool] = {}

    def covers(self, place: Place | None) -> bool:
        """Return whether a rule excludes the sessions that ran at this place."""
        if not self.rules or not place:
            return False
        if place not in self._answers:
            self._answers[place] = self._matches(self._names(place))
        return self._answers[place]

    def projects(self, known: Iterable[str]) -> set[str]:
        """Return the projects that are excluded whole: by their name, or by their checkout."""
        roots = (n for n in self._namings.values() if n.root and self.covers(Place("", n.root)))
        return {name for name in known if self._matches({name})} | {
            self._aliases.get(n.project, n.project) for n in roots
        }

    def _matches(self, names: set[str]) -> bool:
        return is_excluded(self.rules, names)

    def allowed(self, transcripts: list[Transcript]) -> list[Transcript]:
        """Return the transcripts that no rule excludes.

        One that is left out is not marked as read, so it is read once its rule has gone.
        """
        return [t for t in transcripts if not self.covers(t.place())] if self.rules else transcripts

    def _names(self, place: Place) -> set[str]:
        """Return the names that a rule can match for a place.

        They are its folder and main checkout with all above them, and what its project is or would be called.
        """
        folder = normal_path(place.folder)
        known = map(Checkout.of, self._namings.values())
        checkout = live_checkout(place.folder) or likely_checkout(place, known)
        names = names_of(folder, checkout.root, checkout.remote)
        names |= {self._namings[folder].project} if folder in self._namings else set()
        names |= {normal_remote(place.remote).rpartition("/")[2]} - {""}
        if checkout.refusal:
            self.refused.add(checkout)
            # Where the folder cannot be looked into, any folder above it may be its project's.
            names |= set() if checkout.is_repository else set(folder.split("/")) - {""}
        return names | {self._aliases.get(name, name) for name in names}
