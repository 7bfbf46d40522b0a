"""Logs every injection of memory, on this machine only. The log holds ids, topics' names and no text."""

import json
import os
import time

FOLDER = "injections"


def note(home: str, **fields: object) -> None:
    """Append a timestamped record to this month's log."""
    now = time.time()
    os.makedirs(f"{home}/{FOLDER}", exist_ok=True)
    with open(f"{home}/{FOLDER}/{time.strftime('%Y-%m', time.gmtime(now))}.jsonl", "a") as file:
        file.write(json.dumps({"at": int(now), **fields}) + "\n")
