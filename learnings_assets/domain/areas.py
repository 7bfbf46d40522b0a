"""Finds the files that a text names, and the area of a project that some files are in."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cache

_PATH = re.compile(r"(?<![\w./@-])(?:\./)?(\.?[\w-]++(?:[./]\.?[\w-]++)++)")
_NAME = re.compile(r"`((?=\w*(?:[a-z][A-Z]|[^\W_]_[^\W_]))[A-Za-z_]\w{5,80})(?:\(\))?`")
_SCOPE = re.compile(r"\w+\(([\w./-]+)[^)]*\)!?: ")
# Layouts, languages and programs, which every project has.
NO_AREA = frozenset(
    "src source lib app apps pkg packages internal cmd main index mod init test tests spec specs "
    "__tests__ java "
    "general misc other common utils util code project go git gh bash sh shell zsh python node npm pnpm "
    "readme yarn npx "
    "cargo make uv pip pytest just".split()
)
_TESTS = ("test", "tests")
_MOST_OF_A_PROJECT = 0.5


def paths_in(text: str) -> list[str]:
    """Return the words of a text that look like a file's name or path."""
    return [path for path in dict.fromkeys(_PATH.findall(text)) if re.search(r"\.[A-Za-z]\w{0,7}$", path)]


def names_in(text: str) -> list[str]:
    """Return the names from code, such as `parseDate`, that a text sets in backticks."""
    return list(dict.fromkeys(_NAME.findall(text)))


class Areas:
    """The layout of a project, as far as its sessions have edited it."""

    def __init__(self, paths: Collection[str]) -> None:
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in sorted(paths):
            self._by_name[path.rpartition("/")[2]].append(path)
        held = Counter(folder for path in paths for folder in set(path.split("/")[:-1]))
        self._trunk = {
            name for name, count in held.items() if count > max(10, _MOST_OF_A_PROJECT * len(paths))
        }
        self._area_of = cache(self._area)

    def named(self, text: str, edited: Collection[str]) -> list[str]:
        """Return the files that a text names.

        Of several that a name fits, it is one that was just `edited`.
        """
        found = []
        for name in paths_in(text):
            fitting = [
                path
                for path in self._by_name.get(name.rpartition("/")[2], ())
                if f"/{path}".endswith(f"/{name}")
            ]
            fitting = [path for path in fitting if path in edited] or fitting
            found += fitting if len(fitting) == 1 else [name] * ("/" in name and not fitting)
        return list(dict.fromkeys(found))

    def area(self, paths: Sequence[str], titles: Iterable[str] = ()) -> str:
        """Return the scope in a change's title, as in `fix(auth):`, or else the area of most of the paths."""
        scopes = [found[1].lower() for title in titles if (found := _SCOPE.match(title))]
        counts = Counter(scope for scope in scopes if scope not in NO_AREA) or Counter(
            filter(None, map(self._area_of, paths))
        )
        return max(counts, key=counts.__getitem__, default="")

    def _area(self, path: str) -> str:
        """Return a path's first folder that says something, or else its file's name."""
        *folders, file = path.split("/")
        stem = re.sub(r"^test[_-]|[_-](?:test|spec)$", "", file.lstrip(".").partition(".")[0])
        names = (name.strip("._").lower() for name in (*(f for f in folders if f not in self._trunk), stem))
        return next(
            (
                name
                for name in names
                if name and re.split("[_-]", name)[-1] not in _TESTS and name not in NO_AREA
            ),
            "",
        )
