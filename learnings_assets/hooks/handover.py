"""The queue between hooks and the worker. Whoever holds its lock is the one worker, or about to be."""

import fcntl
import json
import os
import sys
import time

QUEUE, LOCK = "queue", "worker.lock"
LOCK_DESCRIPTOR = 9  # under which the worker inherits the lock


def hand_over(home: str, job: dict[str, object]) -> None:
    """Queue a job, and start the worker unless one is running."""
    os.makedirs(home, 0o700, exist_ok=True)
    os.makedirs(f"{home}/{QUEUE}", exist_ok=True)
    name = f"{home}/{QUEUE}/{time.time_ns()}-{os.getpid()}"
    with open(name, "w") as file:
        file.write(json.dumps(job))
    os.rename(name, f"{name}.json")
    lock = os.open(f"{home}/{LOCK}", os.O_CREAT | os.O_RDWR, 0o600)
    if take(lock):
        _start_worker(home, lock)


def is_busy(home: str) -> bool:
    """Return whether any job is still in the queue."""
    return os.path.isdir(folder := f"{home}/{QUEUE}") and any(
        name.endswith(".json") for name in os.listdir(folder)
    )


def take(lock: int) -> bool:
    """Try to take the lock without waiting, and return whether that worked."""
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _start_worker(home: str, lock: int) -> None:
    """Start the worker in its own session, without the client's pipes, which the client would wait on."""
    if os.fork():
        return
    try:
        os.setsid()
        os.dup2(lock, LOCK_DESCRIPTOR)
        os.set_inheritable(LOCK_DESCRIPTOR, True)
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in range(3):
            os.dup2(nowhere, stream)
        os.closerange(3, LOCK_DESCRIPTOR)
        os.closerange(LOCK_DESCRIPTOR + 1, 1024)
        os.nice(10)
        command = [sys.executable, "-P", "-m", "learnings_assets.cli.worker"]
        os.execve(sys.executable, command, os.environ | {"LEARNINGS_HOME": os.path.abspath(home)})
    finally:
        os._exit(0)
