"""Makes homes ready: a new or joining one, the demo's, or one whose database is to be rebuilt."""

import os
import shlex
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

from learnings_assets.domain.errors import LearningsError, UsageError
from learnings_assets.git import GitError
from learnings_assets.home.home import Home
from learnings_assets.home.paths import Paths
from learnings_assets.pipeline.memory.refresh import refresh_memory
from learnings_assets.pipeline.published import publish
from learnings_assets.services.joining import free_name, join
from learnings_assets.settings import (
    MACHINE_FILE,
    MACHINE_SETTINGS,
    SHARED_FILE,
    load_settings,
    save_settings,
)


def initialize(home: Home, remote: str | None, chosen: Mapping[str, Any]) -> Home:
    """Set a home up, join `remote` if given, and save the `chosen` settings, which are already checked.

    Returns the home, opened again with those settings.
    """
    with home.lock.held():
        if not home.repository.exists:
            home.repository.create()
        is_renaming_host = (home.paths.folder / MACHINE_FILE).exists() and load_settings(
            home.paths.folder, {}
        ).is_host
        root = home.repository.root
        if remote:
            try:
                url = str(Path(remote).absolute()) if Path(remote).exists() else remote
                aside = join(home.repository, url, home.paths, home.clock)
            except GitError as error:
                raise LearningsError(f"The remote cannot be used: {error}") from None
            if aside:
                home.report.warnings.append(
                    f"This home had an archive of its own. Its sessions and tickets came along, "
                    f"and all of it is in {aside}."
                )
        is_new = not (home.paths.folder / SHARED_FILE).exists()
        has_joined = home.repository.root != root and not is_new
        host = load_settings(home.paths.folder).host
        if has_joined:
            is_renaming_host = False
            if "machine" not in chosen and not os.environ.get("LEARNINGS_MACHINE"):
                chosen = {**chosen, "machine": free_name(home.paths.archive, home.settings.machine, host)}
        home.set_up()
        shared = {name: value for name, value in chosen.items() if name not in MACHINE_SETTINGS}
        if "machine" in chosen and (is_new or is_renaming_host):
            shared.setdefault("host", chosen["machine"])
        save_settings(
            home.paths.folder / MACHINE_FILE,
            {name: chosen[name] for name in chosen if name in MACHINE_SETTINGS},
        )
        save_settings(home.paths.folder / SHARED_FILE, shared)
    ready = Home(home.paths, load_settings(home.paths.folder), home.clock.now, report=home.report)
    is_newly_named = has_joined or ("machine" in chosen and not is_new and not is_renaming_host)
    if is_newly_named and ready.settings.machine == ready.settings.host == host:
        ready.report.warnings.append(_second_host_warning(host))
    publish(ready)
    return ready


def _second_host_warning(host: str) -> str:
    """Return the warning that this machine has the host's name.

    Its remedy includes `--host`, without which renaming this machine would take the role along.
    """
    rename = f"run `learnings init --machine OTHER-NAME --host {shlex.quote(host)}`"
    remedy = "change LEARNINGS_MACHINE" if os.environ.get("LEARNINGS_MACHINE") else rename
    return (
        f"The archive's host is already called {host}, so this machine is now a host too. That is right if "
        f"it replaces {host}. If {host} is still in use, both would file tickets: {remedy} here now."
    )


def rebuild(home: Home) -> None:
    """Load the archive into a new database, and write memory again.

    No analyst is asked, and nothing filed.
    """
    home.paths.require_archive()
    with home.writing():
        home.database.remove()
        refresh_memory(home, is_forced=True)


def demo_home(folder: Path) -> Home:
    """Create a home that reads a made-up history and nothing else, whatever the environment says."""
    from learnings_assets.demo.history import write_history

    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} is not an empty folder. Give the demo a new one.")
    settings = load_settings(folder, {})
    sources = write_history(folder / "history", datetime.now(settings.zone))
    save_settings(
        folder / MACHINE_FILE,
        {
            "machine": "demo",
            "read_agent_folders": False,
            "transcript_folders": [str(path) for path in sources],
        },
    )
    return Home(Paths.of(folder), load_settings(folder, {}))
