"""Measures redaction: the share of secrets that it removes, and the stored texts that it changes.

A secret counts as removed when no 8 characters of it are left in a row, apart from those that the rest
of its text holds too. A changed text is not always spoiled, so each is written out for grading.
"""

import argparse
import json
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from unittest.mock import patch

from learnings_assets.analysts.claude.excerpt import texts_of
from learnings_assets.domain.text.redaction import REDACTED, redact
from learnings_assets.domain.text.strings import printable
from learnings_assets.transcripts import condense
from learnings_assets.transcripts.discovery import find_transcripts
from learnings_assets.transcripts.source import Transcript

PIECE = 8


def is_removed(text: str, secret: str) -> bool:
    left, rest = redact(text), text.replace(secret, "\n")
    pieces = (secret[at : at + PIECE] for at in range(max(1, len(secret) - PIECE + 1)))
    return secret not in left and not any(piece in left and piece not in rest for piece in pieces)


def measure_secrets(file: Path) -> None:
    cases = [json.loads(line) for line in file.read_text().split("\n") if line.strip()]
    missed = [case for case in cases if not is_removed(case["text"], case["secret"])]
    for case in missed:
        print(f"Left: {redact(case['text'])!r}")
    removed = len(cases) - len(missed)
    print(f"Removed {removed} of {len(cases)} secrets ({removed / max(1, len(cases)):.1%})")


def stored_texts(transcript: Transcript, cleaner: Callable[[str], str]) -> dict[tuple[str, ...], str]:
    """Return the texts that reading would store if `cleaner` did the redacting, each by its place."""
    with patch.object(condense, "redact", cleaner):
        events = [event for batch in transcript.batches(None) for _, event in batch.events]
    return {
        (str(event.line), event.kind, event.id, str(number)): text
        for event in events
        for number, text in enumerate(texts_of(event))
    }


def measure_transcripts(folder: Path, changes: Path) -> None:
    seconds, characters, stored_count = 0.0, 0, 0

    def timed(text: str) -> str:
        nonlocal seconds, characters
        began = time.process_time()
        redacted = redact(text)
        seconds, characters = seconds + time.process_time() - began, characters + len(text)
        return redacted

    def changed() -> Iterator[dict[str, object]]:
        nonlocal stored_count
        for transcript in find_transcripts([folder], print):
            plain = stored_texts(transcript, printable)
            for place, after in stored_texts(transcript, timed).items():
                stored_count += 1
                before = plain.get(place, "")
                if after.count(REDACTED) > before.count(REDACTED):
                    yield {
                        "transcript": transcript.name,
                        "line": int(place[0]),
                        "before": before,
                        "after": after,
                    }

    lines = [json.dumps(change, ensure_ascii=False) + "\n" for change in changed()]
    changes.write_text("".join(lines))
    print(f"Changed {len(lines):,} of {stored_count:,} stored texts; see {changes}")
    print(f"Redacted {characters / 1e6:.1f} MB at {characters / 1e6 / max(seconds, 1e-9):.1f} MB/s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--secrets", type=Path, help='a JSONL file of {"text": ..., "secret": ...}')
    parser.add_argument("--transcripts", type=Path, help="a folder of transcripts")
    parser.add_argument(
        "--changes", type=Path, default=Path("redaction-changes.jsonl"), help="where to write"
    )
    options = parser.parse_args()
    if not options.secrets and not options.transcripts:
        parser.error("give --secrets, --transcripts or both")
    if options.secrets:
        measure_secrets(options.secrets)
    if options.transcripts:
        measure_transcripts(options.transcripts, options.changes)


if __name__ == "__main__":
    main()
