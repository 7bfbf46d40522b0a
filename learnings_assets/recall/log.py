"""Every injection, on this machine only. It holds ids and no text."""

import json
import os
import time

FOLDER = "injections"


def note(home: str, **fields: object) -> None:
    now = time.time()
    os.makedirs(f"{home}/{FOLDER}", exist_ok=True)
    with open(f"{home}/{FOLDER}/{time.strftime('%Y-%m', time.gmtime(now))}.jsonl", "a") as file:
        file.write(json.dumps({"at": int(now), **fields}) + "\n")
