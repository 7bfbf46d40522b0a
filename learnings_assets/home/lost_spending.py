"""Charges the day's budget for calls whose ledger lines cannot be read, so that damage frees no money."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from pathlib import Path

import msgspec

from learnings_assets.archive.ledger import call_files, parse_ledger
from learnings_assets.domain.ledger import Call
from learnings_assets.domain.text.strings import fingerprint
from learnings_assets.files import to_text
from learnings_assets.settings import Settings

_PREFIX = "unread-"


def stand_ins(archive: Path, settings: Settings, today: date) -> Iterator[Call]:
    """Yield an entry for each of today's files that has lost calls, unless the ledger has that entry."""
    since = datetime.combine(today, time(), settings.zone).astimezone(UTC).date()
    texts = {
        file: file.read_text("utf-8", "replace") for file in call_files(archive, settings.machine, since)
    }
    parsed = {file: parse_ledger(text) for file, text in texts.items()}
    calls = [entry for entries, _ in parsed.values() for _, entry in entries if isinstance(entry, Call)]
    real = [call for call in calls if not call.call_id.startswith(_PREFIX)]
    for file, (entries, damaged) in parsed.items():
        lines, path = texts[file].split("\n"), to_text(file.relative_to(archive))
        sizes = [len(lines[number - 1]) for number in damaged]
        call_id = f"{_PREFIX}{fingerprint(path, sizes)}"
        if (entries and not damaged) or any(call.call_id == call_id for call in calls):
            continue
        cost = _most_lost_usd(sizes, real) if entries and real else settings.daily_budget_usd
        if cost:
            error = "it stands for calls whose lines cannot be read"
            facts = call_id, today, settings.machine, settings.analyst
            yield Call(*facts, "summarize", path, "", "", "failed", cost, error=error)


def _most_lost_usd(sizes: list[int], calls: list[Call]) -> float:
    """Price as many calls as fit in the damaged lines, like the dearest that can be read.

    A call has two lines, and either gives its cost. So one bad line loses nothing.
    """
    shortest = min(len(msgspec.json.encode(call)) for call in calls)
    line_count = sum(max(1, round(size / shortest)) for size in sizes)
    return line_count // 2 * max(call.cost_usd for call in calls)
