"""The resource through which steps reach the user's home."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import dagster as dg
from pydantic import Field

from learnings_assets.files import to_path
from learnings_assets.home.home import Home, open_home

_shared: ContextVar[Home | None] = ContextVar("shared_home", default=None)


class HomeResource(dg.ConfigurableResource[None]):
    """The folder that holds the archive, the digests and the database. One step at a time writes it."""

    folder: str = Field(description="Set by LEARNINGS_HOME.")

    @property
    def is_in_night(self) -> bool:
        """Whether a night started this run. Otherwise it runs by itself, as from the UI."""
        return _shared.get() is not None

    @contextmanager
    def open(self) -> Iterator[Home]:
        """Yield the home under its lock. A night's runs all get the same one, with its budget and report."""
        home = _shared.get() or open_home(to_path(self.folder))
        with home.writing():
            yield home


@contextmanager
def sharing(home: Home) -> Iterator[None]:
    """Give this home to the runs that are launched within the block."""
    token = _shared.set(home)
    try:
        yield
    finally:
        _shared.reset(token)
