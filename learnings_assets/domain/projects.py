"""Which project a folder belongs to.

Identity follows the remote, the clone and its commits; never the name.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Self

from msgspec import Struct

from learnings_assets.domain.ledger import Naming
from learnings_assets.domain.sessions.events import Place
from learnings_assets.domain.sessions.session import UNKNOWN
from learnings_assets.domain.text.strings import fingerprint

_URL = re.compile(r"(?:[a-z+]+://(?:[^/]*@)?([^/:]+)(?::\d+)?/|(?:[^/]*@)?([^/:\\]{2,}):(?!//))/*(.+)", re.I)
_NO_PART = re.compile(
    r"^(?:www|ssh|altssh)\.|(?<=\.com|\.org)[-_.][\w-]+(?=/)|(?<=azure\.com)/v3|/_git(?=/)|(?<=[^/])/scm(?=/)"
)


class Checkout(Struct, frozen=True):
    root: str  # the main checkout, or the folder itself if it is in no repository that we know of
    remote: str = ""
    is_repository: bool = False
    clone: str = ""
    refusal: str = ""  # what git said, if it would not read it

    @classmethod
    def of(cls, naming: "Naming | Checkout") -> Self:
        return cls(naming.root, naming.remote, naming.is_repository, naming.clone)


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


def is_same_remote(one: str, other: str) -> bool:
    """Return whether two normal remotes are spellings of one: by case, an SSH alias or a host's own
    prefixes."""
    (host, _, path), (other_host, _, other_path) = (
        _NO_PART.sub("", remote.casefold()).partition("/") for remote in (one, other)
    )
    if not path or path != other_path:
        return False
    aliases = [name for name in (host, other_host) if "." not in name]
    return host == other_host or (all((host, other_host)) and "/" in path and len(aliases) == 1)


def project_at(namings: Sequence[Naming], place: Place | None) -> str:
    """Return the project of a session, given the namings of its folder, oldest first."""
    remote = normal_remote(place.remote) if place and place.remote else ""
    fitting = [naming for naming in namings if remote and is_same_remote(naming.remote, remote)] or namings
    return fitting[-1].project if fitting else UNKNOWN


class Projects:
    """Gives each repository or loose folder a unique project name, and remembers it."""

    def __init__(self, known: Iterable[Naming], machine: str) -> None:
        self.known = list(known)
        self.machine = machine

    @property
    def here(self) -> list[Naming]:
        """Return the namings made on this machine."""
        return [naming for naming in self.known if naming.machine == self.machine]

    def name(
        self, folder: str, checkout: Checkout, commit: str = "", has: Callable[[str], bool] = lambda _: False
    ) -> Naming:
        """Assign a folder to its checkout's project, naming a new project if there is none.

        `commit` is one of the checkout's, and `has` tells whether it has another.
        """
        project = self._existing_name(checkout, has) or self._unused_name(checkout)
        facts = checkout.root, checkout.remote, checkout.is_repository, checkout.clone, commit
        self.known.append(naming := Naming(project, self.machine, folder, *facts))
        return naming

    def _existing_name(self, checkout: Checkout, has: Callable[[str], bool]) -> str | None:
        here, remote = self.here[::-1], checkout.remote
        with_remote = {naming.project for naming in self.known if naming.remote}
        at_its_place = [naming for naming in here if checkout.root and naming.root == checkout.root]
        # A starter's commits are in many projects, so elsewhere they count only under the same name.
        namesakes = [n for n in self.known if remote and _last_step(n.remote) == _last_step(remote)]
        found = chain(
            (naming for naming in self.known if is_same_remote(naming.remote, remote)),
            (naming for naming in here if checkout.clone and naming.clone == checkout.clone),
            (naming for naming in (*at_its_place, *namesakes) if naming.commit and has(naming.commit)),
            # A repository may gain a remote. Otherwise one that shares nothing has only taken over the path.
            (
                naming
                for naming in at_its_place[:1]
                if not (remote and naming.project in with_remote) and not (naming.commit and checkout.clone)
            ),
        )
        return next((naming.project for naming in found), None)

    def _unused_name(self, checkout: Checkout) -> str:
        is_hosted = checkout.remote and not checkout.remote.startswith(("/", "."))
        steps = [step for step in (checkout.remote if is_hosted else checkout.root).split("/") if step]
        name = steps[-1].removesuffix(".git") if steps else UNKNOWN
        taken = {naming.project.casefold() for naming in self.known}
        unique = f"{name}-{fingerprint(checkout.remote or (self.machine, checkout.root), length=6)}"
        choices = [name, *([f"{steps[-2]}-{name}"] if len(steps) > 1 else [])]
        return next((choice for choice in choices if choice.casefold() not in taken), unique)


def _last_step(remote: str) -> str:
    return remote.rpartition("/")[2].casefold()
