"""The process that a hook starts. It captures what is in the queue, and ends when that is empty."""

import fcntl
import os
import time
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from learnings_assets.files import write_atomically
from learnings_assets.home.home import open_home
from learnings_assets.home.run_report import describe, stop_for
from learnings_assets.hooks import handover, turns
from learnings_assets.services.catch_up import WORKER_FAULT, QueuedSession, capture_handed
from learnings_assets.settings import default_home

LOCK_SECONDS = 1800  # then another writer is stuck, and the next scan will find the sessions
_COMPACTION_SECONDS, _REPLY_SECONDS = 10, 0.5
_STALE_SECONDS = 31 * 86400


class _Job(Struct):
    event: str
    session_id: str
    transcript: str
    size: int


def main() -> None:
    folder, lock = default_home(), handover.LOCK_DESCRIPTOR
    os.chdir(folder)  # or it would keep the session's folder in use
    while True:
        while files := sorted((folder / handover.QUEUE).glob("*.json")):
            _capture_jobs(folder, files)
        # A hook that has just found the lock taken has left its job to us.
        fcntl.flock(lock, fcntl.LOCK_UN)
        if not any((folder / handover.QUEUE).glob("*.json")) or not handover.take(lock):
            return


def _capture_jobs(folder: Path, files: list[Path]) -> None:
    """Capture the sessions of these queue files, and delete the files.

    A job gets one try. What it leaves is pending like anything else.
    """
    jobs = []
    for file in files:
        with suppress(msgspec.DecodeError):
            jobs.append(msgspec.json.decode(file.read_bytes(), type=_Job))
    try:
        home = open_home()
        home.lock.wait_seconds = LOCK_SECONDS
        if home.settings.incremental_capture == "none":  # the hook may have had older settings
            jobs = [job for job in jobs if job.event != "Stop"]
        latest = {job.session_id: job for job in jobs}
        for job in latest.values():
            _await_transcript(job)
        handed = [
            QueuedSession(job.session_id, Path(job.transcript), job.event == "SessionEnd")
            for job in latest.values()
        ]
        capture_handed(home, handed)
        failures = home.report.failures
    except Exception as error:
        failures = [describe(stop_for(error) or error)]
    for file in files:
        file.unlink()
    if failures:
        write_atomically(folder / WORKER_FAULT, "\n".join(failures))
    else:
        (folder / WORKER_FAULT).unlink(missing_ok=True)
    for file in [*(folder / turns.FOLDER).glob("*"), *(folder / handover.QUEUE).glob("*[0-9]")]:
        with suppress(FileNotFoundError):  # left by sessions and hooks that were killed
            if file.stat().st_mtime < time.time() - _STALE_SECONDS:
                file.unlink()


def _await_transcript(job: _Job) -> None:
    """Wait briefly for the client to write the reply or summary: it runs the hook before it does."""
    wait_seconds = {"PostCompact": _COMPACTION_SECONDS, "Stop": _REPLY_SECONDS}.get(job.event, 0)
    deadline = time.monotonic() + wait_seconds
    with suppress(OSError), Path(job.transcript).open("rb") as file:
        while time.monotonic() < deadline:
            file.seek(job.size)
            if b'"isCompactSummary":true' in (new := file.read(2**22)) and new.endswith(b"\n"):
                return
            time.sleep(0.1)


if __name__ == "__main__":
    main()
