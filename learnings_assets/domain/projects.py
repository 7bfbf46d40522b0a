"""Which project a folder belongs to. Identity follows the remote, then the main checkout; never the name."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Self

from msgspec import Struct

from learnings_assets.domain.ledger import Naming
from learnings_assets.domain.sessions.session import UNKNOWN
from learnings_assets.domain.text.strings import fingerprint

_URL = re.compile(r"(?:[a-z+]+://(?:[^/]*@)?([^/:]+)(?::\d+)?/|(?:[^/]*@)?([^/:\\]{2,}):(?!//))/*(.+)", re.I)


class Checkout(Struct, frozen=True):
    root: str  # the main checkout, or the folder itself if it is in no repository that we know of
    remote: str = ""
    is_repository: bool = False

    @classmethod
    def of(cls, naming: Naming) -> Self:
        return cls(naming.root, naming.remote, naming.is_repository)


def normal_path(path: str) -> str:
    """Return a path in NFC, with no trailing slash, and with forward slashes if it is from Windows."""
    path = unicodedata.normalize("NFC", path)
    if re.match(r"[A-Za-z]:[\\/]|\\\\", path):
        path = path[0].upper() + path[1:].replace("\\", "/")
    return path.rstrip("/") or path


def normal_remote(url: str) -> str:
    """Return `host/owner/name` for an SSH or HTTPS URL, without credentials. A local remote stays a path."""
    url = url.strip().removeprefix("file://").rstrip("/").removesuffix(".git")
    found = _URL.fullmatch(url)
    return f"{(found[1] or found[2]).lower()}/{found[3]}" if found else normal_path(url)


class Projects:
    """Gives each repository or loose folder a unique project name, and remembers it."""

    def __init__(self, known: Iterable[Naming], machine: str) -> None:
        self.known = list(known)
        self.machine = machine

    @property
    def here(self) -> list[Naming]:
        """Return the namings made on this machine."""
        return [naming for naming in self.known if naming.machine == self.machine]

    def name(self, folder: str, checkout: Checkout) -> Naming:
        """Assign a folder to its checkout's project, naming a new project if there is none."""
        project = self._existing_name(checkout) or self._unused_name(checkout)
        naming = Naming(project, self.machine, folder, checkout.root, checkout.remote, checkout.is_repository)
        self.known.append(naming)
        return naming

    def _existing_name(self, checkout: Checkout) -> str | None:
        remote = checkout.remote.casefold()
        for naming in self.known:
            if remote and naming.remote.casefold() == remote:
                return naming.project
        with_remote = {naming.project for naming in self.known if naming.remote}
        for naming in reversed(self.here):
            # A repository may gain a remote. One with another remote has only taken over the path.
            if naming.root == checkout.root and not (remote and naming.project in with_remote):
                return naming.project
        return None

    def _unused_name(self, checkout: Checkout) -> str:
        is_hosted = checkout.remote and not checkout.remote.startswith(("/", "."))
        steps = [step for step in (checkout.remote if is_hosted else checkout.root).split("/") if step]
        name = steps[-1].removesuffix(".git") if steps else UNKNOWN
        taken = {naming.project.casefold() for naming in self.known}
        unique = f"{name}-{fingerprint(checkout.remote or (self.machine, checkout.root), length=6)}"
        choices = [name, *([f"{steps[-2]}-{name}"] if len(steps) > 1 else [])]
        return next((choice for choice in choices if choice.casefold() not in taken), unique)
